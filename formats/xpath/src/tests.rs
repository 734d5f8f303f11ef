use hivelet_serde::{ErrorKind, Result};

use super::*;

const FEN: &str = "<?xml version='1.0'?><fen xmlns='d' xmlns:x='u' x:k='1' site='a&#9;b\r\nc' xml:lang='en-GB'>\
    <plot id='a'><n>4</n><plant>reed</plant></plot><!--dry--><?survey 2021?>\
    <plot id='b'><n> 7.5 </n><plant>sedge</plant><x:plant>r<![CDATA[<u>]]>sh&amp;</x:plant></plot><div/></fen>";

fn parse(xml: &str) -> Result<Document> {
    let mut document = Document::default();
    document.parse(xml.as_bytes()).map(|()| document)
}

/// Nodes as their values, or their names where they have none; anything else as a string.
fn show(xml: &str, path: &str, prefixes: Prefixes) -> String {
    let (document, path, mut evaluator) =
        (parse(xml).unwrap(), XPath::new(path, prefixes).unwrap(), Evaluator::default());
    if !path.selects_nodes() {
        return evaluator.string(&path, &document).to_owned();
    }
    let nodes = evaluator.nodes(&path, &document).unwrap();
    nodes.map(|node| node.value().unwrap_or(node.name())).collect::<Vec<_>>().join(",")
}

fn check(cases: &[(&str, &str)]) {
    for (path, expected) in cases {
        assert_eq!(show(FEN, path, Prefixes::AsWritten), *expected, "{path}");
    }
}

#[test]
fn axes_give_nodes_in_document_order() {
    check(&[
        ("/fen/*", "plot,plot,div"),
        ("fen/node()", "plot,dry,2021,plot,div"),
        ("//plant/text() | //@id", "a,reed,b,sedge"),
        ("/fen/@site", "a\tb c"),
        ("//n/..//n/ancestor::*", "fen,plot,plot"),
        ("//x:plant/ancestor-or-self::*[2]/@id", "b"),
        ("//x:plant/preceding-sibling::*[1]/text()", "sedge"),
        ("//plot[2]/preceding::*", "plot,n,plant"),
        ("//plot[1]/n/following::*[2]/@id", "b"),
        ("//plot[1]/following-sibling::*", "plot,div"),
        ("//*/following::*/preceding::n/self::n", "n,n"),
        ("//@id/following-sibling::node()", ""),
        ("//comment() | //processing-instruction('survey')", "dry,2021"),
        ("/fen/div/namespace::x", "u"),
        ("count(/ | /..)", "1"),
    ]);
}

#[test]
fn predicates_count_within_their_step() {
    check(&[
        ("//plant[1]/text()", "reed,sedge"),
        ("(//plant)[last()]/text()", "sedge"),
        ("//plot[n > 5][1]/@id", "b"),
        ("//plot[* = 'reed' or position() = 9]/@id", "a"),
        ("//plot[not(x:plant)]/@id", "a"),
        ("//*[lang('EN')][string-length(name()) = 1]", "n,n"),
    ]);
}

#[test]
fn values_convert_and_compare() {
    check(&[
        ("sum(//n) * 2 - -1", "24"),
        ("fen/div div 2", "NaN"),
        ("concat(1 div 0, ' ', -0, ' ', -5 mod 2, ' ', 1 div 10000000, ' ', .5)", "Infinity 0 -1 0.0000001 0.5"),
        ("concat(round(-2.5), floor(1.9), ceiling(1.1), number('1e2'))", "-212NaN"),
        ("//n = 7.5 and //n != 7.5 and 5 < //n and //n < //n", "true"),
        ("//absent = false() and not(//absent != '') and '1.0' != '1' and '1.0' = 1", "true"),
        ("string(//plot[2])", " 7.5 sedger<u>sh&"),
        ("normalize-space(concat(//plot[2]/n, ' x'))", "7.5 x"),
        ("concat(substring('12345', 1.5, 2.6), substring('é2', 2), substring('1', 0 div 0))", "2342"),
        ("concat(substring-before('a/b/c', '/'), substring-after('a/b/c', '/'))", "ab/c"),
        ("translate('--aéa--', 'aé-', 'AE')", "AEA"),
        ("contains('abc', substring('xb', 2)) and starts-with('abc', '')", "true"),
    ]);
}

#[test]
fn prefixes_match_as_written() {
    check(&[
        ("//x:*/text() | //@x:k", "1,r<u>sh&"),
        ("count(//*:plant)", "3"),
        ("//*[namespace-uri() = 'u' and local-name() = 'plant']", "x:plant"),
        ("concat(namespace-uri(/fen), '|', namespace-uri(//@id))", "d|"),
        ("/fen/@*", "a\tb c,1,en-GB"),
    ]);
    assert_eq!(show(FEN, "count(//plant)", Prefixes::Optional), "3");
    assert_eq!(show("<y:a>1</y:a>", "y:a/text()", Prefixes::AsWritten), "1");
}

#[test]
fn cdata_is_not_trimmed() {
    let document = parse("<a> x <b/>\n<b/> <![CDATA[ y]]>&#13;<![CDATA[]]> <b/><![CDATA[]]></a>").unwrap();
    let texts: Vec<_> = document.root().children().flat_map(Node::children).filter_map(Node::trimmed_text).collect();
    assert_eq!(texts, ["x", " y\r", ""]);
}

#[test]
fn entities_stay_inside_the_document() {
    let declared = "<!DOCTYPE a [<!-- ' --><!ENTITY e 'v&#65;'><!ENTITY f \"&e;>\">]><a>&f;</a>";
    assert_eq!(show(declared, "a/text()", Prefixes::AsWritten), "vA>");
    let external = parse("<!DOCTYPE a [<!ENTITY e SYSTEM 'other.txt'>]><a>&e;</a>");
    assert_eq!(external.unwrap_err().kind(), ErrorKind::Malformed);
    let levels: String = (1..10).map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10))).collect();
    for xml in [
        format!("<!DOCTYPE a [<!ENTITY e0 ''>{levels}]><a>&e9;</a>"),
        "<!DOCTYPE a [<!ENTITY e '&e;'>]><a>&e;</a>".into(),
    ] {
        assert_eq!(parse(&xml).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn bad_input_is_refused() {
    for xml in [
        "",
        "x",
        "<a></b>",
        "<a></ab>",
        "<a/><b/>",
        "<a/>x",
        "<a b=1/>",
        "<a b='' b=''/>",
        "<a>&</a>",
        "<a>1 < 2</a>",
        "</>",
    ] {
        assert_eq!(parse(xml).unwrap_err().kind(), ErrorKind::Malformed, "{xml}");
    }
    assert!((0..FEN.len()).all(|cut| parse(&FEN[..cut]).is_err()));
    assert_eq!(
        parse(&"<a>".repeat(hivelet_serde::limits::DOCUMENT_DEPTH.most + 1)).unwrap_err().kind(),
        ErrorKind::Limit
    );
    for path in
        ["", "a/", "a[", "a b", "nope()", "count(1)", "1/a", "$v", "up::a", &"(".repeat(9999), &"1+".repeat(9999)]
    {
        assert_eq!(XPath::new(path, Prefixes::AsWritten).unwrap_err().kind(), ErrorKind::Invalid, "{path}");
    }
}
