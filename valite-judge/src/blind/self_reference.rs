//! Telling a text that names itself from one that merely uses a name.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::pattern::constant;

/// How many bytes on either side of a name can bear on it.
const REACH: usize = 200;

/// Stands for the name in the patterns below.
const NAME: &str = "\u{1}";

/// The ways in which a text speaks of itself. `GAP` stays within one sentence.
static PHRASES: LazyLock<Regex> = LazyLock::new(|| {
    let source = r#"(?xi)
        # I am NAME, made by NAME
          \b (?: i['’]m | i\ am | my\ name(?:\ is|['’]s) | call\ me | i,
            | je\ suis | je\ m['’]appelle | ich\ bin | ich\ heiße | soy | me\ llamo | sou | sono )
          \ (?: (?: not | just | actually | really | called | named | based\ on | powered\ by | the | o ) \ )*
          [*_]* (?: \w+['’]s\ )? \x01
        | \b (?: i['’]m | i\ am | i\ was | je\ suis | ich\ bin | soy | sou | sono ) \b GAP{0,60}
          \b (?: model\w* | modèle | sprachmodell | assist[ae]nte? | asistente | ai | ia | ki | llm | chatbot ) \b GAP* \x01
        | \b (?: i['’]m | i\ am | i\ was | i['’]ve\ been | i\ have\ been ) \ (?: \S+\ ){0,3}
          (?: made | created | built | trained | developed | designed ) \ (?: by | at ) \ GAP{0,30} \x01
        | \b (?: i['’]m | i\ am | my\ name\ is ) \ (?: (?-i: [A-Z0-9] ) \S* \ ){1,3} (?: from | by ) \ \x01
        | START this\ is \ (?-i: [A-Z] ) \S* \ from \ \x01
        | \b my \ (?: creators? | makers? | developers? | training ) \b GAP{0,30} \x01
        | \x01 \ (?: made | created | built | trained | developed | designed ) \ me \b
        | (?: 我是 | 我叫 | 作为 | 我由 | 私は ) [^。！？\n]{0,24} \x01
        # As NAME, made by NAME, I; as an AI made by NAME
        | START (?: speaking\ )? as \ (?: \w+['’]s\ )? \x01 (?: , | \ I\b | \ \( | ['’]s\ \S+, )
        | START as \ (?: \S+\ ){0,2} \S+, \ GAP{0,60} \b (?: by | from ) \ \x01 ,? \ I\b
        | \b as \ an? \ (?: \S+\ ){0,3} (?: ai | model | assistant | llm ) \b [^.!?\n,]{0,50} \x01
        | \b as \ an? \ \x01 \ (?: \S+\ )? (?: ai | model | assistant | llm ) \b
        | (?: START | ,\ ) (?: (?: this\ is | it['’]s ) \ \x01 (?: [,.!] | \ from | \ speaking ) | \x01 \ here \s? [,.!:—] )
        # Labels and signatures
        | \A [\s*\[(]* \x01 [*]* [:\])]
        | (?: [.!?,] \s* \n [-—–~*_\s(\[]* | \n \s* (?: [—–~] | -- ) \s* | [.!?] \s+ (?: [-—–~]+ \s* | [(\[] ) | \b (?: regards | sincerely | best | cheers | yours ) , \s* )
          SIGNATURE
        | (?: START | [(\[] | \b this\ (?: answer | response | reply | message | summary ) \ (?: was | is ) \ )
          (?: generated | written | answered | powered | produced | sent ) \ (?: by | with | from ) \ GAP{0,30} \x01
        | " (?: generated | answered | written ) _by " \s* : \s* " \x01 "
    "#;
    let signature = r"(?: \S+ \ ? (?: [(,] | by | from ) \ ? )? \x01 (?: \ ? (?: [(,] | by | from ) [^\n]{0,30} )? [.)\]*_\s]* \z";
    let source = source.replace("SIGNATURE", signature);
    let source = source.replace("START", r#"(?: \A | [.!?\n"—] ) [\s*_]*"#);
    constant(&source.replace("GAP", r#"(?: [^.!?\n"] | \.\d )"#))
});

/// Whether the name at `span` is that of the text's own author.
pub(super) fn at(text: &str, span: &Range<usize>) -> bool {
    let start = text.floor_char_boundary(span.start.saturating_sub(REACH));
    let end = text.ceil_char_boundary(span.end + REACH);
    let (before, after) = (&text[start..span.start], &text[span.end..end]);
    PHRASES.is_match(&[before, NAME, after].concat())
}
