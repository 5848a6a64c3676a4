#![expect(clippy::float_cmp, reason = "each score is one exact division")]

use proptest::{prelude::*, test_runner::RngSeed};
use valite_core::Output;
use valite_graders::TokenF1;

use crate::calling;

fn f1(a: impl Into<Output>, b: impl Into<Output>) -> f64 {
    TokenF1::score(&a.into(), &b.into())
}

#[test]
fn tokens_are_words_numbers_ideographs_or_leaves() {
    for (a, b, expected) in [
        ("", " ", 1.0),
        ("The CAT.", "the cat", 1.0),
        ("red red red", "red", 0.5),
        ("(2.5)", "2.5", 1.0),
        ("(2.5)", "25", 0.0),
        ("-7", "7", 0.0),
        ("−7", "-7", 1.0),
        (".5", "5", 0.0),
        ("TCK-7", "tck 7", 1.0),
        ("猫が寝ている", "犬が寝ている", 5.0 / 6.0),
        ("👍", "👎", 0.0),
        (r#"{"a":1,"b":"x"}"#, "```json\n{\"b\": \"x\", \"a\": 1.0}\n```", 1.0),
        (r#"{"a":1,"b":2}"#, r#"{"a":2,"b":1}"#, 0.0),
        (r#"{"a":1,"b":2}"#, r#"{"a":1,"b":"2"}"#, 0.5),
    ] {
        assert_eq!(f1(a, b), expected, "{a} against {b}");
    }
}

#[test]
fn tool_calls_count_by_name_and_values() {
    let find = calling("find", r#"{"id":1}"#);
    assert_eq!(f1(find.clone(), calling("find", r#"{ "id": 1 }"#)), 1.0);
    assert_eq!(f1(find.clone(), calling("find", r#"{"id":2}"#)), 0.5);
    assert_eq!(f1(find, calling("delete", r#"{"id":1}"#)), 0.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_gets_a_symmetric_score(a in "[-. 0-9a-cİ猫−{}`]{0,20}", b in "\\PC{0,20}") {
        prop_assert_eq!(f1(&*a, &*a), 1.0);
        prop_assert_eq!(f1(&*a, &*b), f1(&*b, &*a));
        prop_assert!((0.0..=1.0).contains(&f1(&*a, &*b)));
    }
}
