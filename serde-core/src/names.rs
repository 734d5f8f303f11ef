//! Suggestions for misspelt names.

/// Up to three of `known` that are close to `name`, closest first. Case and Java packages are ignored.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let stem = |name: &str| name.rsplit('.').next().unwrap_or(name).to_lowercase();
    let wanted = stem(name);
    let likeness = |candidate: &str| {
        let candidate = stem(candidate);
        let edits = strsim::normalized_damerau_levenshtein(&wanted, &candidate);
        let contained = wanted.len().min(candidate.len()) >= 3
            && (candidate.starts_with(&wanted) || wanted.starts_with(&candidate));
        if contained { edits.max(0.6) } else { edits }
    };
    let mut close: Vec<_> = known.into_iter().map(|name| (likeness(name), name)).filter(|(l, _)| *l >= 0.6).collect();
    close.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    close.dedup();
    close.into_iter().take(3).map(|(_, name)| name).collect()
}

/// `"; did you mean a or b?"` to end a message with, or nothing if no name is close.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let close = nearest(name, known);
    if close.is_empty() { String::new() } else { format!("; did you mean {}?", close.join(" or ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_close_names() {
        let known = ["parquet", "orc", "org.apache.hadoop.hive.serde2.OpenCSVSerde"];
        assert_eq!(nearest("PARQET", known), ["parquet"]);
        assert_eq!(nearest("com.example.OpenCsvSerdes", known), [known[2]]);
        assert_eq!(did_you_mean("iceberg", known), "");
    }
}
