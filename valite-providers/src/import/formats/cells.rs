//! The cells of a table, as spreadsheets format them.

/// The text of a cell of the field `name` as JSON would hold it, or what is wrong with it.
pub(super) fn read(name: &str, cell: &str) -> Result<String, &'static str> {
    let is_unset = ["", "none", "null"].iter().any(|word| word.eq_ignore_ascii_case(cell.trim()));
    match name {
        // Or else a row of totals would count every call again.
        "startTime" if is_unset => Err("is empty, so the row is no call"),
        _ if is_unset => Ok(cell.into()),
        "totalCost" | "calculatedTotalCost" | "spend" | "response_cost" => cost(cell),
        "inputUsage" | "outputUsage" | "promptTokens" | "prompt_tokens" | "completionTokens"
        | "completion_tokens" => count(cell),
        "cache_hit" | "stream" => flag(cell),
        _ => Ok(cell.into()),
    }
}

fn flag(cell: &str) -> Result<String, &'static str> {
    match cell.trim().to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "1" | "1.0" => Ok("true".into()),
        "false" | "f" | "no" | "0" | "0.0" => Ok("false".into()),
        _ => Err("is neither true nor false"),
    }
}

/// A cost never reaches the thousands, so a comma in one is a decimal comma.
fn cost(cell: &str) -> Result<String, &'static str> {
    let number = cell.trim_matches(|c: char| c == '$' || c.is_whitespace()).replace(',', ".");
    number.parse::<f64>().map(|_| number).map_err(|_| "is not a number of dollars")
}

/// A count is whole, so three digits after a mark are thousands.
fn count(cell: &str) -> Result<String, &'static str> {
    const MARKS: [char; 7] = [',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}'];
    let cell = cell.trim();
    let whole = match cell.rsplit_once([',', '.']) {
        Some((whole, "000")) if !whole.contains(MARKS) => {
            return Err("could hold decimals or thousands; write it with digits alone");
        }
        Some((whole, "0" | "00")) => whole,
        _ => cell,
    };
    let is_grouped = whole.split(MARKS).skip(1).all(|group| group.len() == 3);
    let count = whole.replace(MARKS, "").parse::<u64>().ok().filter(|_| is_grouped);
    count.map(|count| count.to_string()).ok_or("is not a count")
}
