//! Files that Hive 2.3 wrote under `TZ=America/Los_Angeles`. They name no zone and no calendar.

use crate::sandbox::{Sandbox, checkout};

#[test]
fn a_property_undoes_the_writers_zone() {
    let folder = checkout().join("fixtures/los_angeles");
    let written = std::fs::read_to_string(folder.join("rows.tsv")).unwrap();
    for format in ["parquet", "avro"] {
        let read = |properties: &str| {
            let location = folder.join(format).display().to_string();
            let table =
                format!("t (id INT, dt DATE, ts TIMESTAMP) STORED AS {format} LOCATION '{location}' {properties}");
            Sandbox::new().stdout(&["-e", &format!("CREATE EXTERNAL TABLE {table}; SELECT * FROM t")])
        };
        assert_eq!(read("TBLPROPERTIES ('writer.time.zone'='America/Los_Angeles')"), written, "{format}");
        assert!(read("").starts_with("1\t2021-01-15\t2021-01-16 07:30:00.123\n"), "{format}");
    }
}
