//! Parquet files for hivelet.
