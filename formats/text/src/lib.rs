//! Hive's text files and their SerDes: delimited, CSV and regex.
