//! The library on URLs.

use hivelet_formats::{Input, Output, Reader, Result};

use super::*;

fn open(server: &Server, url: &str) -> Result<Reader> {
    Input::path(url).registry(server.registry()).open()
}

#[test]
fn patterns_match_as_they_do_on_disk() {
    let (server, folder) = (Server::default(), tempfile::tempdir().unwrap());
    for key in ["d=1/a.csv", "d=1/b.txt", "d=1/_c.csv", "d=2/a.csv", "d=2/x/e.csv", "d=20/[a].csv", "top.csv"] {
        let (path, text) = (folder.path().join(key), format!("name,n\n{key},1\n"));
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, &text)).unwrap();
        server.write(&format!("t/{key}"), text);
    }
    let csv = |path: String| open(&server, &path)?.write_to(Output::memory("csv")).map(|written| written.bytes);
    for pattern in ["", "*", "*/*.csv", "d=?", "d={2,1}/a.csv", "**/*.csv", "d=20/[a].csv", "d=[12]/*", "*/", "top.csv"]
    {
        let on_disk = csv(format!("{}/{pattern}", folder.path().display())).unwrap();
        assert_eq!(
            String::from_utf8(csv(format!("s3://b/t/{pattern}")).unwrap()),
            String::from_utf8(on_disk),
            "{pattern}"
        );
    }
    for missing in ["s3://b/t/d=", "s3://b/t/*.orc"] {
        assert_eq!(csv(missing.into()).unwrap_err().to_string(), format!("{missing}: there is no such file or folder"));
    }
}

#[test]
fn a_conversion_replaces_only_what_it_is_told_to() {
    let server = Server::default();
    server.write("in/a.csv", "n,p\n1,a/b\n2,c\n");
    let reader = open(&server, "s3://b/in").unwrap();
    let folder = || Output::path("s3a://b/out").format("parquet").partition_by(["p"]);
    assert_eq!(reader.write_to(folder()).unwrap().files[0].to_str(), Some("s3a://b/out/p=a%2Fb/part-00000.parquet"));
    reader.write_to(Output::path("s3://b/one.orc")).unwrap();
    let keys = server.all_keys();
    for (output, cause) in [
        (folder(), "exists already"),
        (Output::path("s3://b/one.orc"), "exists already"),
        (Output::path("s3://b/out").format("orc").overwrite(true), "this is a folder"),
        (Output::path("s3n://b/in/").format("orc").overwrite(true), "being read"),
    ] {
        assert!(reader.write_to(output).unwrap_err().message().contains(cause), "{cause}");
    }
    reader
        .write_to(folder().overwrite(true))
        .and(reader.write_to(Output::path("s3://b/one.orc").overwrite(true)))
        .unwrap();
    assert_eq!(server.all_keys(), keys);
    let ddl = open(&server, "s3://b/out").unwrap().ddl().unwrap();
    assert_eq!(Fixture::on(&server, &ddl).run("SELECT * FROM out"), "1\ta/b\n2\tc\n");
}

#[test]
fn without_credentials_no_server_is_asked() {
    let mut registry = hivelet_formats::registry();
    let loopback = [("AWS_ENDPOINT_URL", "http://127.0.0.1:1"), ("AWS_METADATA_ENDPOINT", "http://127.0.0.1:1")];
    registry.add_store(&["s3"], hivelet_object_stores::s3(loopback));
    let error = Input::path("s3://b/t").registry(registry).open().err().unwrap();
    assert!(error.to_string().starts_with("s3://b/t: there are no credentials: set AWS_ACCESS_KEY_ID"), "{error}");
}
