//! Hive's types and the SerDe, container and codec traits of hivelet.
