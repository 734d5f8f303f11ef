//! Avro container files for hivelet.
