//! Read, write and convert Hive's file formats.
