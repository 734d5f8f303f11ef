//! Hive's built-in functions for hivelet.
