//! ORC files for hivelet.
