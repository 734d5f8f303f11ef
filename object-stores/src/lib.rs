//! S3 and HDFS as places for files.
