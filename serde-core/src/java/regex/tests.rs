use super::*;
use crate::ErrorKind;

fn replace(text: &str, pattern: &str, with: &str) -> Result<String> {
    let (regex, mut out) = (Regex::new(pattern)?, Vec::new());
    let replacement = Replacement::new(&regex, with.as_bytes());
    regex.replace_all(text.as_bytes(), &replacement, &mut Captures::default(), &mut out)?;
    Ok(String::from_utf8(out).unwrap())
}

#[test]
fn patterns_mean_what_they_do_in_java() {
    for (text, pattern, expected) in [
        ("é1٣_", r"\w", "é!٣!"),
        ("é1٣_", r"(?U)\w", "!!!!"),
        ("héllo wörld", r"\b", "!héllo! !wörld!"),
        ("baac", "a*", "!b!!c!"),
        ("a.b|c", r"\Q.b|\E", "a!c"),
        ("aaa", "a++a", "aaa"),
        ("a\rb\u{2028}", ".", "!\r!\u{2028}"),
        ("a\n", "$", "a!\n!"),
        ("a\r\n", "$", "a!\r\n!"),
        ("a\nb", "$", "a\nb!"),
        ("a\r\nb\u{85}c\n", "(?m)^", "!a\r\n!b\u{85}!c\n"),
        ("abcde", "[a-e&&[^bd]]", "!b!d!"),
        ("a]-~", r"[]~\w-]", "!!!!"),
        ("a-z b", r"[\s-z]", "a!!!b"),
        ("aAéÉ", "(?i)[aé]", "!!!É"),
        ("aAéÉ", "(?iu)a|é", "!!!!"),
        ("Ab AB", "((?i)a)b", "! AB"),
        ("a,é<", r"\p{Punct}", "a!é!"),
        ("a中😀", r"\p{IsHan}|[\uD83D\uDE00-\uD83D\uDE4F]", "a!!"),
        ("a中", r"[\ud800-\udfff]|\p{InCJK_Unified_Ideographs}", "a!"),
        ("a\u{1}<>", r"\001|\<", "a!!>"),
        ("ab", "(?x) a # first\n b", "!"),
        ("aabcc", r"(?<x>.)\k<x>", "!b!"),
        ("1234567", r"(?<=\d)(?=(\d{3})+$)", "1!234!567"),
        ("a}]", "}]", "a!"),
    ] {
        assert_eq!(replace(text, pattern, "!").unwrap(), expected, "{pattern}");
    }
}

#[test]
fn replacements_name_groups() {
    assert_eq!(replace("ab", "(?<first>a)(x)?(b)", r"$3$2${first}$10\$").unwrap(), "baa0$");
    assert_eq!(replace("ab", "x", "$").unwrap(), "ab");
    assert!(replace("ab", "a", "$1").is_err());
}

#[test]
fn bad_patterns_are_refused() {
    for pattern in ["(", "a)", "[a", "*a", "a{", "{a}", r"\y", "[z-a]", r"\p{Nope}", &"(".repeat(100_000)] {
        assert_eq!(Regex::new(pattern).unwrap_err().kind(), ErrorKind::Invalid);
    }
}

#[test]
fn split_keeps_empty_parts() {
    let split = |text: &'static str, pattern, limit| {
        let mut parts = Vec::new();
        let keep = |part| parts.push(str::from_utf8(part).unwrap());
        Regex::new(pattern).unwrap().split(text.as_bytes(), limit, keep).unwrap();
        parts
    };
    assert_eq!(split(",a,,", ",", None), ["", "a", "", ""]);
    assert_eq!(split("aéc", "", None), ["a", "é", "c", ""]);
    assert_eq!(split("a:b:c", ":", Some(2)), ["a", "b:c"]);
}

#[test]
fn a_whole_match_captures_bytes_that_are_not_utf8() {
    let (regex, mut captures) = (Regex::whole("([^ ]*) (.|..)").unwrap(), Captures::default());
    assert!(regex.captures(b"a\xff b\xfe", &mut captures).unwrap());
    assert_eq!((captures.get(1), captures.get(2)), (Some(0..2), Some(3..5)));
    assert!(!regex.is_match(b"a bcd").unwrap());
}

#[test]
fn backtracking_is_bounded() {
    let error = Regex::new(r"^(a|aa)+\1(?=b)").unwrap().is_match(&[b"a".repeat(80), b"cb".to_vec()].concat());
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Limit);
}

fn random_pattern(random: &mut fastrand::Rng, depth: u8) -> String {
    let part = |random: &mut fastrand::Rng| {
        let atom = match random.u8(..if depth == 0 { 1 } else { 3 }) {
            0 => random.choice(["a", "b", " ", "[ab]", "[^ ]", ".", "é", "(?:(?!a+b).)"]).unwrap().to_owned(),
            1 => format!("({})", random_pattern(random, depth - 1)),
            _ => format!("(?:{}|{})", random_pattern(random, depth - 1), random_pattern(random, depth - 1)),
        };
        atom + random.choice(["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "$"]).unwrap()
    };
    (0..random.u8(1..4)).map(|_| part(random)).collect()
}

/// Checks the groups on texts made of `pieces`, and returns how many matched.
fn compare_with_libraries(pattern: &str, pieces: &[&str], random: &mut fastrand::Rng) -> usize {
    let compiled = if random.bool() { Regex::whole(pattern) } else { Regex::new(pattern) }.unwrap();
    let plain = Regex { engine: Engine { runs: None, ..compiled.engine.clone() }, ..compiled.clone() };
    let mut captures = Captures::default();
    let matches = |_: &i32| {
        let text: String = (0..random.u8(..9)).map(|_| *random.choice(pieces).unwrap()).collect();
        let [found, expected] = [&compiled, &plain].map(|regex| {
            let is_match = regex.captures(text.as_bytes(), &mut captures).unwrap();
            is_match.then(|| (0..=regex.group_count()).map(|group| captures.get(group)).collect::<Vec<_>>())
        });
        assert_eq!(found, expected, "{pattern} on '{text}'");
        found.is_some()
    };
    (0..50).filter(matches).count()
}

#[test]
fn runs_find_the_groups_that_the_libraries_do() {
    let (mut random, mut matches) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..80 {
        matches += compare_with_libraries(&random_pattern(&mut random, 2), &["a", "b", " "], &mut random);
    }
    assert!(matches > 200, "{matches}");
}

#[test]
fn runs_keep_characters_whole_in_long_texts() {
    let (mut random, mut matches, long) = (fastrand::Rng::with_seed(1), 0, "a".repeat(37));
    let fields = ["([^ ]*) ", "([^b]+)b?", "(?s)(.+?)", "([ab]*) ", "(é|[^a]+)", "([^ ]*?)", "([^é]{2})"];
    for _ in 0..100 {
        let pattern: String = (0..3).map(|_| random.choice(fields).unwrap()).collect();
        matches += compare_with_libraries(&pattern, &["a", "b", " ", "é", "語", &long], &mut random);
    }
    assert!(matches > 200, "{matches}");
}

#[test]
fn runs_give_way_to_the_linear_search() {
    let text = "a".repeat(200);
    assert!(!Regex::whole("(a+)+(a+)+b").unwrap().captures(text.as_bytes(), &mut Captures::default()).unwrap());
}
