//! Substring and `LIKE` matching.

use memchr::memmem::Finder;

use crate::bitmap::Bitmap;
use crate::column::Strings;
use crate::error::{Result, error};

/// A `LIKE` pattern: the pieces between its `%` signs. The first is tied to the start of a value
/// and the last to its end.
#[derive(Clone, Debug)]
pub struct Pattern {
    pieces: Vec<Piece>,
    /// Whether it has a `_` that stands for a UTF-8 character rather than a byte.
    counts_characters: bool,
}

type Piece = Vec<Token>;

#[derive(Clone, Debug)]
enum Token {
    Exactly(Box<Finder<'static>>),
    AnyOne,
}

impl Token {
    fn exactly(bytes: &[u8]) -> Self {
        Self::Exactly(Box::new(Finder::new(bytes).into_owned()))
    }
}

impl Pattern {
    pub(super) fn ends_with(suffix: &[u8]) -> Self {
        Self { pieces: vec![vec![], vec![Token::exactly(suffix)]], counts_characters: false }
    }

    pub(super) fn contains(infix: &[u8]) -> Self {
        Self { pieces: vec![vec![], vec![Token::exactly(infix)], vec![]], counts_characters: false }
    }

    pub(super) fn like(pattern: &str, escape: Option<char>, text: bool) -> Result<Self> {
        let (mut pieces, mut piece, mut literal) = (Vec::new(), Vec::new(), String::new());
        let end_literal = |piece: &mut Piece, literal: &mut String| {
            if !literal.is_empty() {
                piece.push(Token::exactly(std::mem::take(literal).as_bytes()));
            }
        };
        let mut characters = pattern.chars();
        while let Some(character) = characters.next() {
            if Some(character) == escape {
                let dangling = || {
                    error!(InvalidArgument, "the pattern {pattern:?} ends in its escape character")
                };
                literal.push(characters.next().ok_or_else(dangling)?);
            } else if character == '%' {
                end_literal(&mut piece, &mut literal);
                pieces.push(std::mem::take(&mut piece));
            } else if character == '_' {
                end_literal(&mut piece, &mut literal);
                piece.push(Token::AnyOne);
            } else {
                literal.push(character);
            }
        }
        end_literal(&mut piece, &mut literal);
        pieces.push(piece);
        let has_any_one = pieces.iter().flatten().any(|token| matches!(token, Token::AnyOne));
        Ok(Self { pieces, counts_characters: text && has_any_one })
    }

    /// If the pattern is one run of bytes, perhaps followed by `%`: those bytes, and whether it is.
    pub(super) fn as_prefix(&self) -> Option<(&[u8], bool)> {
        let (first, rest) = self.pieces.split_first()?;
        let bytes = match &first[..] {
            [] => &[],
            [Token::Exactly(finder)] => finder.needle(),
            _ => return None,
        };
        rest.iter().all(Vec::is_empty).then_some((bytes, !rest.is_empty()))
    }

    /// Whether the whole of `value` matches.
    pub fn matches(&self, value: &[u8]) -> bool {
        if self.counts_characters {
            // Binary that is read as text may not be UTF-8. Each bad sequence is one character.
            return self.matches_bytes(String::from_utf8_lossy(value).as_bytes());
        }
        self.matches_bytes(value)
    }

    fn matches_bytes(&self, value: &[u8]) -> bool {
        let Some(mut rest) = self.strip_front(&self.pieces[0], value) else { return false };
        let [_, middle @ .., last] = &self.pieces[..] else { return rest.is_empty() };
        for piece in middle {
            // The earliest match leaves the most for the later pieces, so there is no backtracking.
            let Some(after) = self.find(piece, rest) else { return false };
            rest = after;
        }
        self.strip_back(last, rest).is_some()
    }

    /// Appends whether each string matches.
    pub(super) fn test(&self, strings: &Strings, out: &mut Bitmap) {
        let needles = self.pieces.iter().flatten().filter_map(|token| match token {
            Token::Exactly(finder) if !finder.needle().is_empty() => Some(finder),
            _ => None,
        });
        let Some(finder) = needles.max_by_key(|finder| finder.needle().len()) else {
            return out.extend_with(strings.len(), |row| self.matches(strings.get(row)));
        };
        // One search through all the bytes finds the few rows that are worth a closer look.
        let (offsets, bytes, start) =
            (strings.offsets.as_slice(), strings.bytes.bytes(), out.len());
        out.extend_constant(strings.len(), false);
        let mut row = 0;
        while let Some(distance) = finder.find(&bytes[offsets[row] as usize..]) {
            let hit = offsets[row] + distance as u32;
            row += offsets[row + 1..].iter().take_while(|&&end| end <= hit).count();
            out.set(start + row, self.matches(strings.get(row)));
            row += 1;
        }
    }

    fn starts_character(&self, byte: u8) -> bool {
        !self.counts_characters || byte & 0xc0 != 0x80
    }

    fn strip_front<'a>(&self, piece: &[Token], value: &'a [u8]) -> Option<&'a [u8]> {
        piece.iter().try_fold(value, |rest, token| match token {
            Token::Exactly(finder) => rest.strip_prefix(finder.needle()),
            Token::AnyOne => {
                let rest = rest.get(1..)?;
                Some(&rest[rest.iter().take_while(|&&byte| !self.starts_character(byte)).count()..])
            }
        })
    }

    fn strip_back<'a>(&self, piece: &[Token], value: &'a [u8]) -> Option<&'a [u8]> {
        piece.iter().try_rfold(value, |rest, token| match token {
            Token::Exactly(finder) => rest.strip_suffix(finder.needle()),
            Token::AnyOne => {
                Some(&rest[..rest.iter().rposition(|&byte| self.starts_character(byte))?])
            }
        })
    }

    /// What follows the first match of `piece` in `value`.
    fn find<'a>(&self, piece: &[Token], mut value: &'a [u8]) -> Option<&'a [u8]> {
        loop {
            if let Some(Token::Exactly(finder)) = piece.first() {
                value = &value[finder.find(value)?..];
            }
            if let Some(rest) = self.strip_front(piece, value) {
                return Some(rest);
            }
            value = self.strip_front(&[Token::AnyOne], value)?;
        }
    }
}
