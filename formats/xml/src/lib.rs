//! The XML SerDe and input format for hivelet.
