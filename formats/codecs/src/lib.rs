//! Hadoop's compression codecs for hivelet.
