//! SequenceFile, RCFile and LazyBinary for hivelet.
