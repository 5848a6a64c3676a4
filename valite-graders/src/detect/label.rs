//! What the words beside a value say that it is.

/// How far back a label is sought, in bytes.
const REACH: usize = 48;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Label {
    Phone,
    /// A verb such as "call", which a phone number often follows, and other numbers sometimes.
    Calling,
    Card,
    Iban,
    NationalId,
    Credential,
    Version,
    /// An order, a ticket, an amount or another number that is nobody's.
    Ordinary,
    Unknown,
}

/// The label in front of `at`: the nearest word that is not a mere link, such as "is" or "my".
pub(super) fn before(text: &str, at: usize) -> Label {
    let window = spaced(&text[text.ceil_char_boundary(at.saturating_sub(REACH))..at]);
    let mut words = window.split(' ').filter(|word| !word.is_empty()).rev().peekable();
    // In "refund the order to 4111…" or "my order, 4111…", the number is not the order's.
    let is_abbreviated = words.peek().is_some_and(|word| word.len() <= 3);
    let mut is_adjacent = match text[..at].trim_end_matches(' ').bytes().next_back() {
        Some(b'.') => is_abbreviated,
        mark => !matches!(mark, Some(b',' | b';' | b'!' | b'?' | b'\n')),
    };
    while let Some(word) = words.next() {
        match of_phrase(words.peek().copied().unwrap_or_default(), word) {
            Label::Unknown if is_naming(word) => {}
            Label::Unknown if is_linking(word) => is_adjacent = false,
            Label::Ordinary | Label::Version if !is_adjacent => break,
            // Alone, these name a field of any content.
            Label::Calling if is_adjacent && matches!(word, "text" | "message" | "messages") => {
                break;
            }
            label => return label,
        }
    }
    Label::Unknown
}

/// Whether a word after `at` says which line a number is, as in a signature: `555 0123 (mobile)`.
pub(super) fn names_a_line(text: &str, at: usize) -> bool {
    let rest = &text[at..text.floor_char_boundary(at + REACH)];
    let rest = rest.trim_start_matches([' ', '-', '(']);
    let (word, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_alphabetic).count());
    // "2 500 000 mobile users" goes on, and "Fax:" belongs to the next number.
    let goes_on = rest.trim_start_matches(' ').starts_with(|c: char| c.is_alphabetic() || c == ':');
    let lines = ["cell", "fax", "home", "mobile", "office", "phone", "work"];
    !goes_on && lines.iter().any(|line| line.eq_ignore_ascii_case(word))
}

/// Text in lower case with a space between words, those of `camelCase` and `snake_case` included.
fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len() + 8);
    let mut previous = ' ';
    for c in text.chars() {
        if !c.is_alphanumeric() || (c.is_uppercase() && previous.is_lowercase()) {
            spaced.push(' ');
        }
        if c.is_alphanumeric() {
            spaced.extend(c.to_lowercase());
        }
        previous = c;
    }
    spaced
}

fn of_phrase(previous: &str, word: &str) -> Label {
    match (previous, word) {
        ("national" | "tax" | "taxpayer" | "personal" | "citizen" | "passport", "id")
        | ("social", "security" | "insurance")
        | ("national", "insurance" | "identity" | "identification")
        | ("id" | "identity", "card")
        | ("codice", "fiscale") => Label::NationalId,
        ("caller", "id") | ("my" | "your" | "his" | "her" | "contact", "number") => Label::Calling,
        (_, "id" | "ids") if of_word(previous) == Label::Ordinary => Label::Ordinary,
        ("page" | "continuation" | "next" | "sync", "token") => Label::Ordinary,
        ("api" | "access" | "secret" | "private" | "license" | "account" | "my", "key")
        | ("authorization", "basic") => Label::Credential,
        _ => of_word(word),
    }
}

fn of_word(word: &str) -> Label {
    match word {
        "phone" | "phones" | "phonenumber" | "telephone" | "tel" | "ph" | "mobile" | "mob"
        | "cell" | "cellphone" | "landline" | "fax" | "whatsapp" | "msisdn" | "hotline"
        | "telefon" | "telefono" | "teléfono" | "telefone" | "téléphone" | "tél" | "telefoon"
        | "telefonnummer" | "handy" | "móvil" | "celular" | "cellulare" | "телефон" | "тел" => {
            Label::Phone
        }
        _ if ["電話", "电话", "手机", "携帯", "전화"].iter().any(|it| word.contains(it)) => {
            Label::Phone
        }
        "call" | "calling" | "callback" | "dial" | "ring" | "text" | "sms" | "reach"
        | "reached" | "reachable" | "contact" | "contacted" | "message" | "messages"
        | "answering" | "desk" | "office" | "home" | "work" => Label::Calling,
        "card" | "cards" | "cardnumber" | "creditcard" | "cc" | "ccn" | "visa" | "mastercard"
        | "amex" | "maestro" | "kreditkarte" | "carte" | "tarjeta" | "cartão" => Label::Card,
        "iban" => Label::Iban,
        "ssn" | "itin" | "tin" | "nino" | "passport" | "aadhaar" | "aadhar" | "cpf" | "dni"
        | "nie" | "nif" | "bsn" | "pesel" | "personnummer" | "nric" | "curp" | "tfn" | "nhs" => {
            Label::NationalId
        }
        _ if word.contains("身份证") => Label::NationalId,
        "token" | "secret" | "apikey" | "bearer" | "authorization" | "credential"
        | "credentials" => Label::Credential,
        "version" | "ver" | "release" | "build" | "firmware" | "section" | "clause" | "chapter"
        | "oid" => Label::Version,
        "order" | "orders" | "ticket" | "invoice" | "case" | "ref" | "reference" | "tracking"
        | "shipment" | "booking" | "confirmation" | "transaction" | "serial" | "sku" | "part"
        | "item" | "isbn" | "ean" | "upc" | "imei" | "po" | "timestamp" | "created" | "seed"
        | "amount" | "total" | "price" => Label::Ordinary,
        _ => Label::Unknown,
    }
}

/// A word that continues a label: "order number is".
fn is_naming(word: &str) -> bool {
    matches!(word, "number" | "numbers" | "num" | "no" | "nr" | "nummer" | "numero" | "número")
        || matches!(word, "is" | "was" | "s" | "ist" | "es" | "est" | "value")
}

/// A word that may stand between a label and its value: "call me back on".
fn is_linking(word: &str) -> bool {
    matches!(word, "at" | "on" | "to" | "via" | "as" | "me" | "us" | "him" | "her" | "them")
        || matches!(word, "my" | "our" | "the" | "this" | "new" | "now" | "back" | "registered")
}
