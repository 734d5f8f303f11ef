//! Query and convert Hive's file formats with no JVM.
