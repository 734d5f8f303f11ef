//! A warehouse in each version of the catalog's format opens whole, wherever it has been copied to.

use crate::sandbox::{Sandbox, checkout, copy_folder};

#[test]
fn version_1() {
    let sandbox = Sandbox::new();
    copy_folder(&checkout().join("fixtures/warehouse_v1/warehouse"), &sandbox.path("warehouse"));
    let query = |sql: &str| sandbox.stdout(&["-e", sql]);
    assert_eq!(query("SHOW DATABASES; SHOW TABLES; SHOW TABLES IN port"), "default\nport\ncrews\ntides\nsailings\n");
    assert!(query("DESCRIBE DATABASE EXTENDED port").ends_with("harbour\tUSER\t{berths=12}\n"));
    assert_eq!(
        query("SELECT * FROM port.sailings ORDER BY id; SELECT * FROM tides"),
        "1\t[\"ana\",\"bo\"]\t12.50\t2024-05-01\ta-1\n2\t[\"cy\"]\tNULL\t2024-05-01\tNULL\n\
         3\t[\"di\"]\t7.00\t2024-05-02\tb\n2024-05-01 06:30:00\t1.25\n"
    );
    assert_eq!(query("USE port; SELECT shout(name) FROM default.crews WHERE id = 1"), "ANA\nBO\n");
    let ddl = query("SHOW CREATE TABLE port.sailings; SHOW CREATE TABLE tides");
    for clause in ["COMMENT 'key'", "CONSTRAINT pk PRIMARY KEY", "id DESC", "INTO 2 BUCKETS", "EXTERNAL", "SKEWED BY"] {
        assert!(ddl.contains(clause), "{clause} is not in {ddl}");
    }

    assert!(sandbox.stdout(&["trash"]).contains("DROP TABLE wrecks"));
    sandbox.stdout(&["trash", "restore", "1"]);
    assert_eq!(query("SELECT * FROM wrecks"), "Vasa\t1628\n");
    query("INSERT INTO port.sailings PARTITION (day='2024-05-01', pier='a-1') (id) VALUES (4)");
    assert_eq!(query("SELECT sum(price) FROM port.sailings WHERE pier = 'a-1'"), "22.00\n");
}
