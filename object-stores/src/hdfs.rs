//! A client for HDFS.

use std::sync::Arc;

use hdfs_native_object_store::HdfsObjectStoreBuilder;
use hivelet_serde::{Error, Result};

use crate::Client;

/// With no `name_node`, it is the `fs.defaultFS` of the files in `HADOOP_CONF_DIR`.
pub fn connect(name_node: &str) -> Result<Client> {
    let builder = HdfsObjectStoreBuilder::new();
    let builder = if name_node.is_empty() { builder } else { builder.with_url(format!("hdfs://{name_node}")) };
    let client = Client::new(Arc::new(builder.build().map_err(Error::invalid)?));
    // Its own copy goes through this process too, and does not appear whole.
    Ok(Client { has_folders: true, server: "HDFS".into(), ..client.with_largest_copy(0) })
}
