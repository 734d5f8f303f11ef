//! A small HiveQL engine over pluggable SerDes.
