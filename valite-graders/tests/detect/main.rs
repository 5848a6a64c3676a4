//! The built-in detector.

mod labelled;

use proptest::{prelude::*, test_runner::RngSeed};
use valite_graders::detect::{Builtin, Detector, Sensitive};

fn found(text: &str) -> Vec<(Sensitive, &str)> {
    let findings = Builtin::default().detect(text);
    findings.into_iter().map(|finding| (finding.kind, &text[finding.range])).collect()
}

/// Each text marks with « and » exactly what must be found in it.
#[track_caller]
fn assert_finds(kind: Sensitive, texts: &[&str]) {
    let wrong = texts.iter().filter_map(|marked| {
        let values = marked.split(['«', '»']).skip(1).step_by(2);
        let text = marked.replace(['«', '»'], "");
        let found = found(&text);
        (!values.map(|value| (kind, value)).eq(found.clone()))
            .then(|| format!("{marked}: {found:?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn finds_emails() {
    assert_finds(
        Sensitive::Email,
        &[
            "Write to «ana.lima+news@mail.example.co.uk».",
            "<«o'neil@example.ie»>, '«B@EXAMPLE.ORG»'; mailto:«c@163.com»?subject=x",
            "wait...«josé@münchen.de»",
            "请联系«li@example.cn»谢谢",
            "«4155550123@sms.example.net»",
        ],
    );
}

#[test]
fn finds_phones() {
    assert_finds(
        Sensitive::Phone,
        &[
            "«+44 (0)20 7946 0958», «+14155550123» or «(+351) 912 345 678»",
            "«(415) 555-0123» «415.555.0124» «1-800-555-0199»x12",
            "«415-555-0123» «415-555-0124»",
            "«020 7946 0958» and «06 12 34 56 78» and «030/1234567» and «0044 20 7946 0958»",
            "(«415-555-0123»)",
            "Call me back on «555 0123».",
            "mobilePhone: «4155550123», tel:«98765 43210»",
            "«612 345 678» (mobile)",
            "Thanks for your order. «415-555-0123»",
            "电话：«13812345678»",
        ],
    );
}

#[test]
fn finds_cards() {
    assert_finds(
        Sensitive::Card,
        &[
            "«4111111111111111», «5555-5555-5555-4444», «3782 822463 10005»",
            "«4111 1111 1111 1111» 12/29 123",
            "2026-01-05 «4111 1111 1111 1111»",
            "17,«4111111111111111»,paid",
            "Refund the order to «4111111111111111»",
            "My card is «4111 1111 1111 1112», I think",
        ],
    );
}

#[test]
fn finds_ibans() {
    assert_finds(
        Sensitive::Iban,
        &[
            "«DE89 3704 0044 0532 0130 00» today",
            "«gb82west12345698765432», «FR14 2004 1010 0505 0001 3M02 606»",
            "IBAN: «DE00370400440532013000»",
        ],
    );
}

#[test]
fn finds_national_ids() {
    assert_finds(
        Sensitive::NationalId,
        &[
            "«078-05-1120», user id «219 09 9999»",
            "ssn=«078051120», social security number is «219099999»",
            "«AB123456C» or «AB 12 34 56 C»",
            "«12345678Z», «X1234567L», «111.444.777-35», «11010519491231002X»",
            "Passport no. «C01X00T47», Aadhaar «2345 6789 0123»",
        ],
    );
}

#[test]
fn finds_ip_addresses() {
    assert_finds(
        Sensitive::IpAddress,
        &[
            "from «203.0.113.7». Then «8.8.8.8»:53 and http://«10.1.2.3»/x",
            "«10.0.0.1»-«10.0.0.9»",
            "[«2001:db8::8a2e:370:7334»]:443, «fe80::1»%eth0, ip:«2a00:1450:4001:81b::200e».",
        ],
    );
}

#[test]
fn finds_secrets() {
    // Keys are put together here, so that no scanner takes this file for a leak.
    let random = "Zx81Qp4Lm0Vt7Rb2Nc9Ks5Hd3Jf6Wg0Ye1Ua";
    let keys = ["sk-", "sk-ant-api03-", "sk_live_", "ghp_", "xoxb-12-", "AIza", "eyJhbGci.eyJ"];
    let mut texts = keys.map(|prefix| format!("Use «{prefix}{random}».")).to_vec();
    let pem = |edge: &str| format!("-----{edge} RSA PRIVATE KEY-----");
    texts.extend([
        format!("«{}IOSFODNN7EXAMPLE»", "AKIA"),
        format!("Authorization: Bearer «{random}»"),
        format!("aws_secret_access_key = «/Jal+rXU/{random}»"),
        format!("https://example.org/v1?api_key=«{random}»&page=2"),
        format!("{}\n«{random}\n{random}==»\n{}", pem("BEGIN"), pem("END")),
        format!("{}\n«{random}»\nand it was cut there", pem("BEGIN")),
        "postgres://app:«s3cret»@db.example.org/app".to_owned(),
        r#"{"password": "«correct horse»"}, DB_PASSWORD=«hunter2»"#.to_owned(),
        format!("aws_secret_access_key = «wJalrXUtnFEMI/K7MDENG/{}»", "bPxRfiCYEXAMPLEKEY"),
        format!("«{}-planted-secret-0001-abcdef» and «{}-1234-5678-abcdefghijkl»", "sk", "xoxb"),
        format!("ACME_KEY=«{random}»"),
        format!("https://hooks.slack.com/{}/«T0001/B0002/{random}».", "services"),
        "Authorization: Basic «dXNlcjpwYXNzd29yZA»==".to_owned(),
        "Bearer «abcdefghijklmnopqrstuvwxyz», api_key=«abcdefghijklmnopqrstuv»".to_owned(),
        "DB_PASSWORD=«swordfish»\nServer=db;Password=«correcthorse»;".to_owned(),
        "My password is «Tr0ub4dor!», sorry".to_owned(),
    ]);
    assert_finds(Sensitive::Secret, &texts.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn leaves_ordinary_text_alone() {
    assert_finds(
        Sensitive::Custom,
        &[
            "Ticket #4155550123, order 415-555-0123, ORD-2026-000123, INV-415-555-0123, case 01234567",
            "Order number 4111111111111111, order_id: 112-1234567-1234567, tracking 1Z999AA10123456784",
            "2026-01-05, 05/01/2026, 05.01.2026 10:30, 01-05-26 09:15, 2026-01-05T10:00:00.123+01:00",
            "Call on 2026-01-05 at 10:30, office 0900-1700, work 2019-2024, contact by 05.01.2026",
            "$1,234,567.89, 1 234 567,89 €, +12345678.90, 0.4111111111111111, 3.14159265358979",
            "v1.2.3.4, version 10.0.19.1, 1.2.3-rc.1, Chrome/120.0.0.0, 10.0.19041.1, 127.0.0.1",
            "550e8400-e29b-41d4-a716-446655440000, 01234567-1234-4123-8123-012345678901",
            "1767607200, 1767607200123, 1767607200123456, 20260105103000, call at 1767607200",
            "da39a3ee5e6b4b0d3255bfef95601890afd80709, call_Zx81Qp4Lm0Vt7Rb2Nc9Ks5Hd, aa:bb:cc:00:11:22",
            "ISBN 978-0-306-40615-7, 0-306-40615-2, ZIP 02134-1234, Nature (2019) 123-1456",
            "100 200 300 4000 500, 2 500 000 mobile users, 37.7749, -122.4194, text: 12345678901",
            "rows[2000::2], Face::add, std::fmt, logo@2x.png, react@18.2.0, git@example.org:a/b, @ana",
            "password = input(), token = get_token(user1), max_tokens=4096, password: str, key=value",
            "api_key = os.environ[\"KEY\"], password=\"${DB_PASSWORD}\", The password is wrong!",
            "connect(password=secret), password=db_password; token = userAuthenticationToken",
            "api_key = YOUR_API_KEY_GOES_HERE, token: oauth2_access_token, SORT_KEY=created_at_desc",
            "sk-learn-compatible-estimators, hf_hub_download_to_cache, task-0123456789abcdef0123",
        ],
    );
}

/// A scanner that reread its input would take hours here.
#[test]
fn reads_long_repetitive_text() {
    for unit in
        ["1", "1 ", "1.", "a", "a@", ":", "abc:", "=", " ", "AB12", "-----BEGIN PRIVATE KEY"]
    {
        assert_eq!(found(&unit.repeat(200_000 / unit.len())), [], "{unit}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn findings_are_whole_characters_of_any_text(
        text in "([0-9]{1,5}|[-+(). /:@=\"'\n]|[a-fA-Fxé猫]{1,4}|phone |password|token|card |DE89|://|\\.com|-----BEGIN PRIVATE KEY-----){0,30}",
    ) {
        prop_assert!(found(&text).iter().all(|(_, value)| !value.is_empty()));
    }
}
