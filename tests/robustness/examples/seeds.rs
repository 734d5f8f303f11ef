//! Writes a first corpus for each fuzz target, under the folder that is given.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const TYPED: [(&str, &str); 7] = [
    ("types", "struct<a:map<string,array<decimal(9,2)>>,`b c`:uniontype<char(3),varchar(9),timestamp>>"),
    ("types", "id BIGINT, `at` DOUBLE PRECISION COMMENT 'when', tags ARRAY<BINARY>"),
    (
        "xpath",
        "sum(//a[@n > 1][last()]/ancestor-or-self::*/@n | /x/p:b) div 2\n<x n='1' xmlns:p='u'><a n='2'/><p:b>3</p:b></x>",
    ),
    (
        "xpath",
        "translate(substring(concat(name(*), .), 2, 3), 'ab', 'c')\n<!DOCTYPE x [<!ENTITY e 'ab'>]><x>&e;&#65;<?p i?></x>",
    ),
    ("patterns", "(?i)(?<n>[a-z&&[^b]]+)\\s*(\\d{1,3}|\\p{Alpha}*?)$\nAc 12"),
    ("patterns", "(?!#)(\\w++) \\1\\Q.\\E\\x41\\b\nab ab.A"),
    ("patterns", "yyyy-MM-dd'T'HH:mm:ss.SSS Z EEE MMM\n2020-01-02T03:04:05.678 +0100 Thu Jan"),
];

fn main() -> io::Result<()> {
    let corpus = PathBuf::from(env::args_os().nth(1).expect("a folder"));
    let save = |target: &str, name: String, bytes: &[u8]| {
        fs::create_dir_all(corpus.join(target))?;
        fs::write(corpus.join(target).join(name), bytes)
    };
    for (index, (target, text)) in TYPED.into_iter().enumerate() {
        save(target, index.to_string(), text.as_bytes())?;
    }
    for folder in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../conformance"))? {
        for script in fs::read_dir(folder?.path()).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if let Some(name) = script.file_name().filter(|_| script.extension().is_some_and(|end| end == "hql")) {
                save("hiveql", name.display().to_string(), &fs::read(&script)?)?;
            }
        }
    }
    let cases = hivelet_robustness::cases();
    for (index, case) in cases.iter().enumerate() {
        let (file, own_index) =
            (case.file(), cases[..index].iter().filter(|other| other.target == case.target).count());
        if ["text", "json", "xml"].contains(&case.target) && case.options.compression.is_none() {
            save("inference", index.to_string(), &file)?;
        }
        for choice in (0..4).map(|way| own_index as u8 * 4 + way) {
            save(case.target, choice.to_string(), &[&[choice], &file[..]].concat())?;
        }
    }
    Ok(())
}
