//! Whatever a pattern or a snippet accepts, its probes must propose.

use super::pattern::Tier;
use super::*;

fn proposes(probe: &Probe, text: &str) -> bool {
    let tokens = tokens(text);
    probe.expression().split(" AND ").all(|wanted| {
        let bare = wanted.trim_end_matches('*').trim_matches('"');
        tokens.split(' ').any(|token| token == bare || wanted.ends_with('*') && token.starts_with(bare))
    })
}

fn marked(excerpt: Excerpt) -> String {
    let mut chars = Vec::from_iter(excerpt.text.chars());
    for [start, end] in excerpt.highlights.into_iter().rev() {
        chars.insert(end as usize, '»');
        chars.insert(start as usize, '«');
    }
    String::from_iter(chars)
}

#[track_caller]
fn search(query: &str, text: &str) -> Option<String> {
    let pattern = Pattern::new(query).unwrap();
    let found = pattern.find(text)?;
    let is_proposed = |tier: &Tier| tier.is_phrase == found.is_phrase && proposes(&tier.probe, text);
    assert!(pattern.tiers().iter().any(is_proposed), "{query} in {text}");
    Some(marked(found.excerpt(text)))
}

#[test]
fn what_is_found() {
    for (query, shown) in [
        ("配置", "请修改«配置»文件"),
        ("設定", "この«設定»を変更"),
        ("猫", "黒«猫»だ"),
        ("parse", "使用«parse»函数"),
        ("설정", "«설정»을 바꿔"),
        ("ガイド", "«ｶﾞｲﾄﾞ»を読む"),
        ("が", "«か\u{3099}»く"),
        ("parse_config", "call «parse_config»_file()"),
        ("config", "«config» parse«Config» parse_«config» «CONFIG»URE"),
        ("parseconfig", "try«ParseConfig»()"),
        ("GitHub", "on «github».com"),
        ("header", "parseHTTP«Header»"),
        ("id", "user«Id», not idle"),
        ("is", "«is»Open"),
        ("256", "sha«256»"),
        ("id.to", "user«Id.to»String()"),
        ("id is", "the user«Id is»Open"),
        ("1.2.3", "v«1.2.3»"),
        ("3.11", "python«3.11»"),
        ("encode", "base64«encode»"),
        ("256", "sha«256»sum"),
        ("import os", r"printf 'x\n«import os»'"),
        ("lodz soren", "«Łódź Søren»"),
        ("محمد", "«مُحَمَّد»"),
        ("->", "fn a() «->» b, p«->»q"),
        ("a.b()", "x = «a.b()»;"),
        ("C++", "in «c++»17"),
        ("cafe creme", "un «Café Cre\u{300}me» là"),
        ("RÉSUMÉ", "a «resume»"),
        ("straße", "«STRASSE»"),
        ("οδος", "«ΟΔΌΣ»"),
        ("don't", "«don’t» go"),
        ("\"a AND (b* NEAR", "so «\"a and\n(b* near»"),
        ("flaky test", "the «test» is «flaky»"),
        ("averyveryverylongidentifiername", "«aVeryVeryVeryLongIdentifierName»s"),
    ] {
        assert_eq!(search(query, &shown.replace(['«', '»'], "")).as_deref(), Some(shown));
    }
}

#[test]
fn what_is_not() {
    for (query, text) in [
        ("配置", "配合位置"),
        ("か", "がく"),
        ("parse_config", "parse config"),
        ("C++", "c is i++"),
        ("a.b()", "a.b"),
        ("->", "a - > b"),
        ("go", "going"),
        ("art", "start"),
        ("face", "3face9"),
        ("cat OR dog", "cat"),
        ("averyveryverylongidentifiername", "aVeryVeryVeryLongIdentifierType"),
    ] {
        assert_eq!(search(query, text), None, "{query}");
    }
    assert!(Pattern::new(" \n\u{feff}\0").is_none());
}

#[test]
fn an_excerpt_shows_every_term_and_cuts_between_words() {
    let filler = "lörem ipsum ".repeat(50);
    let shown = search("omega alpha", &format!("{filler}alpha {filler}omega {filler}")).unwrap();
    assert!(shown.contains("«alpha»") && shown.contains(" … ") && shown.contains("«omega»"), "{shown}");
    let words = shown.strip_prefix('…').unwrap().strip_suffix('…').unwrap().split(' ');
    assert!(words.into_iter().all(|word| ["lörem", "ipsum", "…", "«alpha»", "«omega»"].contains(&word)), "{shown}");
    assert!(shown.len() < 300);
}

#[test]
fn no_text_trips_it_up() {
    use rand::prelude::*;
    let bits =
        ["a", "Ab", "é", "e\u{301}", "ß", "ﬁ", "㍿", "漢", "ｶﾞ", " ", "\n", "\u{301}", "İ", "\"", "_", "123", "½", "¨"];
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..2000 {
        let mut text =
            |most| String::from_iter((0..random.random_range(1..most)).map(|_| *bits.choose(&mut random).unwrap()));
        let (query, text) = (text(4), text(300));
        let searched = Pattern::new(&query).and_then(|pattern| pattern.find(&text)).map(|found| found.excerpt(&text));
        let found = Snippet::new(&query).and_then(|snippet| snippet.likeness(&text)).map(|found| found.excerpt);
        for excerpt in searched.into_iter().chain(found) {
            assert!(
                excerpt
                    .highlights
                    .iter()
                    .all(|[start, end]| start <= end && *end as usize <= excerpt.text.chars().count())
            );
        }
    }
}

const CODE: &str =
    "def total(items, rate):\n    net = sum(item.price for item in items)\n    return round(net * (1 + rate), 2)\n";

#[test]
fn code_is_the_same_however_it_is_laid_out() {
    let text = format!("import math\n\n{CODE}\nprint('done')\n");
    let wrapped = "def total(\r\n\titems,\r\n\trate,\r\n):\r\n\tnet=sum(item.price\r\n for item in items)\r\n\treturn round(net*(1+rate),2)";
    let snippet = Snippet::new(wrapped).unwrap();
    assert!(proposes(&snippet.whole_probe(), &text));
    let found = snippet.likeness(&text).unwrap();
    assert_eq!((found.share, found.start), (1.0, text.find("def").unwrap()));
    assert_eq!(marked(found.excerpt), format!("«{}»", CODE.trim_end()));
    assert_eq!(Snippet::new("print(\"done\");").unwrap().likeness(&text).unwrap().share, 1.0);
}

#[test]
fn close_code_and_parts_count_and_other_code_does_not() {
    let snippet = Snippet::new(CODE).unwrap();
    let share = |text: &str| snippet.likeness(text).map(|found| found.share);
    let renamed = CODE.replace("net", "amount");
    assert!(snippet.probes().iter().filter(|probe| proposes(probe, &renamed)).count() > 4);
    assert!(share(&renamed).is_some_and(|share| (0.7..1.0).contains(&share)), "{:?}", share(&renamed));
    assert!(share(CODE.lines().last().unwrap()).is_some_and(|share| share < 0.5));
    assert_eq!(share("def count(items):\n    return sum(1 for item in items)\n"), None);
    let amid_repeats = format!("{}{renamed}", "for item in items)\n".repeat(50));
    assert_eq!(share(&amid_repeats), share(&renamed));
    assert!(Snippet::new(" ;, '' ").is_none());
}
