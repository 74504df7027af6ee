//! The primitives of text.

use memchr::{memchr, memmem};
use warpfold_core::expr::{ANY_CHARACTER, ANY_TEXT, Op};

use super::registers::{Call, Text};

pub fn run(call: Call) {
    let layout = call.layout;
    let bytes = |text| layout.bytes(text);
    match call.step.op {
        Op::Equal => {
            call.selected_pairs(|a: Text, b: Text| u8::from(a.len == b.len && bytes(a) == bytes(b)))
        }
        Op::Less => call.selected_pairs(|a, b| u8::from(bytes(a) < bytes(b))),
        Op::LessEqual => call.selected_pairs(|a, b| u8::from(bytes(a) <= bytes(b))),
        Op::Size => call.unary(|text: Text| text.len as i32),
        Op::Slice => call.ternary(Text::slice),
        Op::Characters => call.selected(|_, text| match bytes(text) {
            plain if plain.is_ascii() => plain.len() as i32,
            other => characters(other).count() as i32,
        }),
        Op::Advance => call
            .selected_pairs(|text, count: i32| advance(bytes(text), count.max(0) as usize) as i32),
        Op::Find => find(call),
        Op::Like => {
            call.selected_pairs(|text, pattern| u8::from(matches(bytes(text), bytes(pattern))))
        }
        Op::Trim { end } => call.selected_pairs(|text: Text, set| {
            let kept = trimmed(bytes(text), bytes(set), end) as i32;
            if end { text.slice(0, kept) } else { text.slice(text.len as i32 - kept, i32::MAX) }
        }),
        other => unreachable!("{other:?} does not take text"),
    }
}

/// The bytes of the character that starts some text. A byte that can start none stands alone.
#[inline]
fn first_length(text: &[u8]) -> usize {
    match text[0] {
        0xC2..=0xDF => 2,
        0xE0..=0xEF => 3,
        0xF0..=0xF4 => 4,
        _ => 1,
    }
    .min(text.len())
}

/// The same as a decoder has it, which ends a character at a byte that cannot go on with it. Spark
/// decodes text for `LIKE` alone.
#[inline]
fn decoded_length(text: &[u8]) -> usize {
    let second = match text[0] {
        0xE0 => 0xA0..=0xBF,
        0xF0 => 0x90..=0xBF,
        0xF4 => 0x80..=0x8F,
        _ => 0x80..=0xBF,
    };
    match &text[1..first_length(text)] {
        [next, rest @ ..] if second.contains(next) => {
            2 + rest.iter().take_while(|&&byte| byte & 0xC0 == 0x80).count()
        }
        _ => 1,
    }
}

fn characters(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(
        move || if text.is_empty() { None } else { text.split_off(..first_length(text)) },
    )
}

fn advance(text: &[u8], count: usize) -> usize {
    match count >= text.len() || text[..count].is_ascii() {
        true => count.min(text.len()),
        false => characters(text).take(count).map(<[u8]>::len).sum(),
    }
}

/// How many bytes are left.
fn trimmed(text: &[u8], set: &[u8], end: bool) -> usize {
    let is_kept = |character: &[u8]| characters(set).all(|other| other != character);
    match (end, set) {
        (true, b" ") => text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1),
        (true, _) => {
            let ends = characters(text).scan(0, |end, character| {
                *end += character.len();
                Some((*end, character))
            });
            ends.filter(|(_, character)| is_kept(character)).last().map_or(0, |(end, _)| end)
        }
        (false, _) => {
            text.len()
                - characters(text).take_while(|of| !is_kept(of)).map(<[u8]>::len).sum::<usize>()
        }
    }
}

fn find(call: Call) {
    let (layout, texts) = (call.layout, call.operand::<Text>(0));
    let place = |found: Option<usize>| found.map_or(-1, |place| place as i32);
    if !call.is_uniform(1) {
        return call.selected_pairs(|text, wanted| {
            place(memmem::find(layout.bytes(text), layout.bytes(wanted)))
        });
    }
    let finder = memmem::Finder::new(layout.bytes(call.operand(1)[0]));
    let Some(all) = dense_end(texts).map(|end| &layout.input_bytes(texts[0].input)[..end]) else {
        return call.selected(|_, text| place(finder.find(layout.bytes(text))));
    };
    // One search goes on through the rows that have no match.
    let mut next = None;
    call.selected(|_, text: Text| {
        let start = text.start as usize;
        let search = || finder.find(&all[start..]).map_or(u32::MAX as usize, |place| start + place);
        let found = *next.insert(next.filter(|&next| next >= start).unwrap_or_else(search)) - start;
        place((found + finder.needle().len() <= text.len as usize).then_some(found))
    });
}

/// Where the texts end, if they ascend through one input and skip little of it.
fn dense_end(texts: &[Text]) -> Option<usize> {
    let (first, mut ascends, mut end, mut own) = (texts[0], true, 0, 0);
    let mut start = first.start;
    for text in texts {
        ascends &= (text.input == first.input) & (text.start >= start);
        (start, end, own) = (text.start, end.max(text.start + text.len), own + text.len as usize);
    }
    (ascends && (end - first.start) as usize <= 2 * own + 32 * texts.len()).then_some(end as usize)
}

fn matches(text: &[u8], pattern: &[u8]) -> bool {
    let (mut at, mut place) = (0, 0);
    // Where to go on from if the last `ANY_TEXT` has to take one more character.
    let mut retry: Option<(usize, usize)> = None;
    while at < text.len() {
        (at, place) = match (pattern.get(place), &mut retry) {
            (Some(&ANY_TEXT), _) if place + 1 == pattern.len() => return true,
            (Some(&ANY_TEXT), retry) => *retry.insert((at, place + 1)),
            (Some(&ANY_CHARACTER), _) => (at + decoded_length(&text[at..]), place + 1),
            (Some(&byte), _) if byte == text[at] => (at + 1, place + 1),
            (_, Some((from, place))) => {
                *from += decoded_length(&text[*from..]);
                let Some(skipped) = skip_to(&text[*from..], pattern[*place]) else { return false };
                *from += skipped;
                (*from, *place)
            }
            (_, None) => return false,
        };
    }
    pattern[place..].iter().all(|&byte| byte == ANY_TEXT)
}

/// The bytes of the whole characters before which this byte of a pattern cannot match.
fn skip_to(text: &[u8], wanted: u8) -> Option<usize> {
    if wanted == ANY_CHARACTER || wanted == ANY_TEXT {
        return Some(0);
    }
    let found = memchr(wanted, text)?;
    let mut at = if text[..found].is_ascii() { found } else { 0 };
    while at < found {
        at += decoded_length(&text[at..]);
    }
    Some(at)
}
