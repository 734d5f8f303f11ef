//! A HiveQL parser.
