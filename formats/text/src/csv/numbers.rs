//! Numbers as spreadsheets write them: with a decimal comma, or with marks between thousands.

/// The property that names the mark before a fraction, and so allows marks between thousands.
pub(crate) const DECIMAL_SEPARATOR: &str = "csv.decimal.separator";

/// `text` with a decimal point and no other marks, if it is a number whose fraction follows `mark`.
pub(crate) fn standard<'b>(mut text: &[u8], mark: u8, buffer: &'b mut [u8; 64]) -> Option<&'b [u8]> {
    let (mut len, fits) = (0, text.len() <= buffer.len());
    let mut copy = |text: &mut &[u8], count: usize| {
        buffer[len..len + count].copy_from_slice(text.split_off(..count).unwrap_or_default());
        len += count;
    };
    let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let sign = fits.then(|| usize::from(text.starts_with(b"-")))?;
    let first = Some(digits(&text[sign..])).filter(|&count| count > 0)?;
    let may_group = first <= 3 && text[sign] != b'0';
    copy(&mut text, sign + first);
    // A plain space is left out, since it groups telephone numbers too.
    let groupers: [&[u8]; 4] =
        [if mark == b',' { b"." } else { b"," }, b"'", "\u{A0}".as_bytes(), "\u{202F}".as_bytes()];
    while let Some(group) = groupers.iter().find_map(|grouper| text.strip_prefix(*grouper)) {
        text = (may_group && digits(group) == 3).then_some(group)?;
        copy(&mut text, 3);
    }
    if let Some(fraction) = text.strip_prefix(&[mark]) {
        let count = Some(digits(fraction)).filter(|&count| count > 0)?;
        text = fraction;
        copy(&mut &b"."[..], 1);
        copy(&mut text, count);
    }
    let rest = match text {
        [] => 0,
        [b'e' | b'E', b'+' | b'-', size @ ..] | [b'e' | b'E', size @ ..] if digits(size) == size.len() => text.len(),
        _ => return None,
    };
    copy(&mut text, rest);
    Some(&buffer[..len])
}
