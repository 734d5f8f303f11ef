//! Hive's, HCatalog's and OpenX's JSON SerDes for hivelet.
