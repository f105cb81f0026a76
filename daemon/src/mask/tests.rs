//! In a case, `«…»` surrounds what must be masked, and `<16 hex>` stands for that many made-up characters.

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::formats::FORMATS;
use super::{Masker, env_values};

fn filled(template: &str) -> String {
    let fill = |found: &Captures| -> String {
        let alphabet = match &found[2] {
            "mixed" => "q7ZtK2mXw9RbV4nHc",
            "upper" => "Q7ZTK2MXW5R",
            "hex" => "9f3a1c7e5b0d2",
            _ => "8031749",
        };
        alphabet.chars().cycle().take(found[1].parse().unwrap()).collect()
    };
    Regex::new(r"<(\d+) (mixed|upper|hex|digits)>").unwrap().replace_all(template, fill).into_owned()
}

/// Checks each case as text, in a JSON string, and in JSON within a JSON string.
#[track_caller]
fn check(masker: &Masker, cases: &[&str]) {
    let (marked, mask) = (Regex::new("«[^»]*»").unwrap(), Regex::new(r"\[masked:[a-z-]+\]").unwrap());
    let mut wrong = Vec::new();
    for case in cases {
        let case = filled(case);
        let input = case.replace(['«', '»'], "");
        let output = masker.text(&input);
        if mask.replace_all(&output, "■") != marked.replace_all(&mask.replace_all(&case, "■"), "■") {
            wrong.push(format!("{case}  =>  {output}"));
        }
        assert_eq!(masker.text(&output), output);
        let row = |text: &str| json!({ "a": text, "b": json!({ "c": [text] }).to_string() }).to_string();
        assert_eq!(String::from_utf8_lossy(&masker.json(row(&input).as_bytes())), row(&output));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn check_json(cases: &[&str]) {
    let (marked, mask) = (Regex::new("«[^»]*»").unwrap(), Regex::new(r"\[masked:[a-z-]+\]").unwrap());
    for case in cases.iter().map(|case| filled(case)) {
        let output = Masker::default().json(case.replace(['«', '»'], "").as_bytes()).into_owned();
        assert_eq!(mask.replace_all(str::from_utf8(&output).unwrap(), "■"), marked.replace_all(&case, "■"));
        assert_eq!(Masker::default().json(&output), output);
    }
}

#[test]
fn every_format_masks_its_example() {
    for (kind, _, example) in FORMATS {
        assert_eq!(Masker::default().text(&filled(&format!("use {example}."))), format!("use [masked:{kind}]."));
        assert_eq!(Masker::default().text(&filled(&format!("API_KEY={example}"))), format!("API_KEY=[masked:{kind}]"));
    }
}

#[test]
fn secrets() {
    check(
        &Masker::default(),
        &[
            r"a\n«ghp_<36 mixed>» %20«AKIA<16 upper>»",
            "\u{1b}[32m«ghp_<36 mixed>»\u{1b}[0m",
            "https://«ghp_<36 mixed>»:«x-oauth-basic»@host",
            "postgres://app:«s3cr@t!»@db:5432/x redis://:«hunter2»@cache",
            "https://«ghp_<36 mixed>»@host/a?access_token=«<20 hex>»&b=1",
            "curl -H 'Authorization: Bearer «<30 mixed>»' -H \"X-Api-Key: «<12 hex>»\" -u me:«hunter2» x",
            "Authorization: Basic «<12 mixed>==»\r\nCookie: «a=1; sid=<300 hex>»\r\nHost: x",
            "headers = {'Authorization': 'Bearer «<30 mixed>»'}",
            "login --password «hunter2» --api-key=«<20 hex>» --token '«<20 hex>»'",
            "mysql -u root -p«hunter» db",
            "export DB_PASSWORD=«hunter»; SMTP_PASS=«ab&c,d3»\nAWS_SECRET_ACCESS_KEY=«<20 mixed>/<19 mixed>»",
            "db:\n  password: «hunter2»\n  POSTGRES_PASSWORD: «swordfish»\n",
            r#"password = "«correct \"horse\" é»"; clientSecret: '«<10 hex>»'"#,
            r#"const API_KEY: &str = "«<20 hex>»"; token := "«<20 mixed>»"; 'pwd' => '«<14 mixed>»'"#,
            r#"os.environ["STRIPE_KEY"] = "«<24 mixed>»""#,
            r#"sent {\"password\": \"«hunter2»\", \"a\": 1}"#,
            "Server=x;Password=«hunter»;Database=y <password>«hunter2»</password>",
        ],
    );
}

#[test]
fn code_and_placeholders() {
    check(
        &Masker::default(),
        &[
            "token = get_token()\npassword: String,\ninput_tokens: 1200\nsecret: Option<Vec<u8>>",
            "connect(password=password, api_key=self.api_key, token=tok2)",
            "password = args.password\nsecret_key: Ed25519KeyPair\nif password == other1 {",
            r#"token = "identifier"; key = "<20 hex>"; eos_token = "<|endoftext|>"; credentials: "same-origin""#,
            "API_KEY=your-api-key\nPASSWORD=${DB_PASSWORD}\nTOKEN=$(cat t)\nSECRET=<secret>\nPASSWORD=\nPWD=/home/a",
            r#"api_key = "OPENAI_API_KEY"; password: "Enter your password"; ACCESS_TOKEN = "access_token""#,
            r#"print("password: " + name + "!"); input("Password: ")"#,
            "Authorization: Bearer $TOKEN\nAuthorization: Bearer <token>\nauthorization: header,\nCookie: a cookie",
            "Use the --password option to log in. docker run -u 1000:1000 -p 80:80; mkdir -p a1b2c3d4",
            "http://localhost:3000/a@b postgres://user:password@host git@host:a/b",
            "const BAD_KEY: Status = 0xC000090A_u32;\nGetToken: SpGetContextTokenFn,\nKind::Password => \"plain\"",
            "--- PASS: TestGetGitDirInPath_NotARepo (0.01s)\napiKey = \"disabled\"",
            "task-<32 hex> commit <40 hex> toolu_<24 mixed>",
            r#"if text.starts_with("-----BEGIN RSA PRIVATE KEY-----") { parseTraditionalKeyFormat(text) }"#,
        ],
    );
}

#[test]
fn secrets_in_a_grammar_of_their_own() {
    check(
        &Masker::default(),
        &[
            "FROM a\nENV DB_PASSWORD «swordfish»\nENV API_KEY \"«<20 hex>»\"\nENV A_SECRET=«<20 hex>» B=1",
            "aws configure set aws_secret_access_key «<20 mixed>/<19 mixed>» --profile work",
            "aws configure set --profile work aws_session_token «<40 mixed>»",
            "npm config set //registry.example/:_authToken «<30 hex>»",
            "CREATE ROLE app LOGIN PASSWORD '«swordfish»'; alter user app with password '«hunter2»';",
            "CREATE USER 'a'@'%' IDENTIFIED BY '«swordfish»'; IDENTIFIED WITH mysql_native_password BY '«hunter2»'",
            r#"define( 'DB_PASSWORD', '«swordfish»' ); os.Setenv("API_KEY", "«<20 hex>»")"#,
            "env:\n  - name: DB_PASSWORD\n    value: «swordfish»\n  - name: MODE\n    value: production1",
            "    11→  - name: API_KEY\n    12→    value: \"«<20 hex>»\"",
            r#"sent [{"name": "DB_PASSWORD", "value": "«swordfish»"}]"#,
            "machine api.example login me password «swordfish»\nmachine b\n  login me\n  password «hunter2»\n",
            "db:5432:shop:app:«swordfish»\n     2→*:*:*:postgres:«hunter2»\n",
            "DB_PW=«swordfish»\nLDAP_PW=«<14 mixed>»",
            r"printf 'machine a.example\nlogin me\npassword «hunter2»\n' > .netrc",
            "\u{1b}[1ma\nplain\nb: \u{1b}[01;31m\u{1b}[KDB_PASS\u{1b}[m\u{1b}[KWORD=«swordfish»\u{1b}[0m\n",
            "\u{1b}[34;1m\"api_key\"\u{1b}[0m\u{1b}[1;39m: \u{1b}[0m\u{1b}[0;32m\"«<20 hex>»\"\u{1b}[0m",
            "postgres://app:«ab3/Xy+9z»@db:5432/x amqp://me:«/<20 mixed>»@mq",
        ],
    );
    check_json(&[r#"[{"name":"DB_PASSWORD","value":"«swordfish»"},{"name":"API_KEY"},{"value":"production1"}]"#]);
}

#[test]
fn look_alikes_of_those_grammars() {
    check(
        &Masker::default(),
        &[
            "ENV NODE_ENV production\nENV DB_PASSWORD $DB_PASSWORD\nENV API_KEY\nRUN something1",
            "aws configure set region eu-west-1; rgt config set api_key <key>",
            "The password 'field' is identified by 'name'. CREATE USER a PASSWORD '${PW}'; PASSWORD '%s'",
            "define('DB_PASSWORD', getenv('PW')); define('DB_NAME', 'wordpress1'); define(['token', 'jquery1'])",
            "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: x\n- name: API_KEY\n- value: production1",
            "f({ name: 'password', value: form.password }); - name: DB_PASSWORD\n  value: {{ .Values.pw }}",
            "arn:aws:logs:*:*:log-group:production1 src/a.c:5432:9:warning:unused a.c:5432:9:error: production1",
            "let pw = width / 2; pw: number; host:5432:db:user:$PGPASSWORD",
            "Use the default login and password combination on this machine. The password should differ.",
            "http://host:8080/a/b@c http://host:${PORT}/u/a@b http://[::1]:80/a@b file://C:/a/b@c",
            "docker://node:alpine/x@sha256:1 webpack://app:src/node_modules/@scope/a",
            "\u{1b}[34m\"password\"\u{1b}[0m: \u{1b}[1;30mnull\u{1b}[0m\u{1b}",
        ],
    );
}

#[test]
fn a_file_keeps_its_lines() {
    let masker = Masker::new(&[r"(?s)<<.*>>".to_owned()], &["plum".to_owned()]).unwrap();
    assert_eq!(&*masker.file(b"a <<b\r\n\nc>>\n"), b"a [masked:pattern]\r\n\n[masked:pattern]\n");
    assert_eq!(&*masker.file(b"\xA9\nplum\xA9\n"), b"\xA9\n[masked:value]\xA9\n");
}

#[test]
fn private_keys() {
    let (begin, end) =
        (["-----BEGIN RSA", "PRIVATE KEY-----"].join(" "), ["-----END RSA", "PRIVATE KEY-----"].join(" "));
    check(
        &Masker::default(),
        &[
            &format!("{begin}\n«<64 mixed>»\n«<30 mixed>+/<32 mixed>»\n«<6 mixed>==»\n{end}\nafter"),
            &format!("     1→{begin}\n     2→«<64 mixed>»\n     3\t«<21 mixed>»\n[cut short]"),
            &format!(
                "{begin}\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES-128-CBC,<32 digits>\r\n\r\n«<64 mixed>»\r\n{end}"
            ),
            &format!(r#"k = "{begin}\n«<64 mixed>»\n«<8 mixed>»\n{end}\n""#),
            &format!("{begin} «<64 mixed>» «<8 mixed>» {end}"),
            &format!("the tail:\n«<64 mixed>»\n«<64 mixed>»\n«<8 mixed>»\n{end}"),
        ],
    );
    check_json(&[&format!(r#"{{"lines":["+{begin}","«+<64 mixed>»","«+<4 mixed>»","+{end}","+after"]}}"#)]);
}

#[test]
fn own_patterns_and_values() {
    let strings = |items: &[&str]| items.iter().map(|item| (*item).to_owned()).collect::<Vec<_>>();
    let patterns = strings(&[r"corp-\d+", "z*", r"(?-u:\xC3)"]);
    let masker = Masker::new(&patterns, &strings(&["plum", "plum tree", "a\"b\\c", "masked", ""])).unwrap();
    check(&masker, &["«corp-12», «plum tree», «plum», «é»", r#"«a"b\c» "«a\"b\\c»""#, "[masked:aws] «masked»"]);
    assert!(Masker::new(&strings(&["("]), &[]).is_err());
}

#[test]
fn json_keeps_every_other_byte() {
    check_json(&[
        r#"{ "a" : "\u00e9\ud83d\ude00\ud83d\n«ghp_<18 mixed>\u0041<18 mixed>»\/" , "n": 1.50E1 }"#,
        r#"{"url":"https:\/\/me:«hunter2»@host","password":"«a\"b\\c»","input_tokens":"1200"}"#,
        "{\n  \"password\":\n    \"«hunter2»\",\n  \"AccessKeyId\": \"«AKIA<16 upper>»\"\n}",
        r#"{"argv":["x","--password","«hunter2»","later"],"Authorization":"Bearer «<20 mixed>»"}"#,
        r#"{"password":{"type":"a text","title":"hunter2"},"required":["password","user1"]}"#,
        r#"{"id":"sk-<32 hex>","call_id":"SK<32 hex>","signature":"a/AKIA<16 upper>/b","encrypted_content":"-sk-<40 mixed>"}"#,
        r#"{"data":"<64 mixed>/AKIA<16 upper>+","url":"data:image/png;base64,a/AKIA<16 upper>+"}"#,
        r#"{"data":"{\"signature\":\"/AKIA<16 upper>\",\"secret\":\"«<20 hex>»\"}","id":"the «AKIA<16 upper>»"}"#,
        "{\"a\":\"cut «ghp_<36 mixed>»\nPASSWORD=«hunter2»\n{\"b\":\"«ghp_<36 mixed>»\"}\n",
    ]);
    let row = [b"{\"a\":\"\xFF ", filled("ghp_<36 mixed>").as_bytes(), b" \xC3\"}"].concat();
    assert_eq!(&*Masker::default().json(&row), b"{\"a\":\"\xFF [masked:github] \xC3\"}");
}

#[test]
fn any_mix_stays_valid_and_masks_once() {
    let parts = filled(
        "password|token|Cookie|Authorization|Bearer |--key |=|:|: |>|<| |\n|\"|'|\\|é|😀|{|}|[|]|,|@|://|curl -u |mysql -p|\
        ENV |PASSWORD |define(|name: |value: |machine a.b |a:|/|\u{1b}[1m|\
        hunter2|<44 mixed>|ghp_<36 mixed>|AKIA<16 upper>|-----END |PRIVATE KEY-----|[masked:aws]",
    );
    let parts: Vec<&str> = parts.split('|').collect();
    let masker = Masker::new(&[r"\\.".to_owned()], &[]).unwrap();
    let mut state = 1_usize;
    let mut next = |bound: usize| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state >> 12) % bound
    };
    for _ in 0..20_000 {
        let text: String = (0..next(12)).map(|_| parts[next(parts.len())]).collect();
        let once = masker.text(&text);
        assert_eq!(masker.text(&once), once, "{text}");
        masker.json(text.as_bytes());
        assert_eq!(masker.file(text.as_bytes()).split(|byte| *byte == b'\n').count(), text.split('\n').count());
        let row = json!({ "a": text, "password": text }).to_string();
        let once = masker.json(row.as_bytes());
        assert!(serde_json::from_slice::<Value>(&once).is_ok(), "{row}");
        assert_eq!(masker.json(&once), once, "{row}");
    }
}

#[test]
fn dotenv() {
    let file = "\u{FEFF}export API_KEY=plum-tree-4 # ours\r\n# OLD_KEY=<20 hex>\r\nNODE_ENV=production\nDEBUG=true\n\
        PORT=3000\nHOST=localhost\nMODEL=claude-sonnet-4-5-20250929\nDB_PASSWORD=postgres\nTOKEN=your-token-here\n\
        SMTP_PASS = 'a b#1 c'\nJWT_SECRET=\"x\\\"y=123\"\nDB=postgres://app:hunter2@db/x\nSITE=https://example.com/a\n\
        OTHER=<24 mixed>\nCERT=\"first\n<40 mixed>\nLAST_SECRET=inside1\"\nEMPTY_SECRET=\nTOKEN_TTL=3600";
    let expected = ["a b#1 c", "hunter2", "plum-tree-4", "<24 mixed>", "<40 mixed>", "x\"y=123"];
    assert_eq!(env_values(&filled(file)), expected.map(filled));
}

#[test]
fn variants_of_names_and_awkward_values_are_masked() {
    let token = "0a1b2c3d4e5f".repeat(3) + "6789";
    let masker = Masker::new(&[], &[]).unwrap();
    for (before, secret, after) in [
        ("DB_PASSWORD_PROD=", "CorrectHorse", "\n"),
        ("AUTH_TOKEN_2=", "ab12-cd34-ef56-ab78", "\n"),
        ("password: ", "S3cr3tPass", "\n"),
        ("DB_PASSWORD=", "ab(Zq7p22x9A", "\n"),
        ("https://", &token, "@example.invalid/a.git"),
        ("https://", &token, ":x-oauth-basic@example.invalid/a.git"),
    ] {
        let text = format!("{before}{secret}{after}");
        assert!(!masker.text(&text).contains(secret), "{text}");
    }
    for text in ["PASSWORD_FILE=/run/secrets/db1", "PASSWORD=read_password(1)\n", "password: Utf8String\n"] {
        assert_eq!(masker.text(text), text);
    }
    assert_eq!(env_values("CONNECTION=\"Server=db;Password=Zq7p05x9A;\""), ["Zq7p05x9A"]);
}
