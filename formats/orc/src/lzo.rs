//! LZO compression, restated from the matches that LZ4 finds.
//!
//! ORC's C++ library refuses what a full LZO compressor writes, so this keeps to the plainest instructions.

/// The farthest that a near match, and any match, reaches back.
const NEAR: usize = 0x4000;
const FAR: usize = 0xBFFF;
const END: [u8; 3] = [0x11, 0, 0];

pub fn compress(input: &[u8]) -> Vec<u8> {
    let mut sequences = lz4_flex::block::compress(input).into_iter();
    let (mut out, mut written, mut at) = (Vec::new(), 0, 0);
    while let Some(token) = sequences.next() {
        let literals = lz4_length(token >> 4, &mut sequences);
        let mut rest = sequences.by_ref().skip(literals);
        let (Some(low), Some(high)) = (rest.next(), rest.next()) else { break };
        let (distance, len) =
            (usize::from(u16::from_le_bytes([low, high])), lz4_length(token & 15, &mut sequences) + 4);
        at += literals + len;
        if distance <= FAR {
            push_literals(&input[written..at - len], &mut out);
            let (code, most, stored) = if distance <= NEAR {
                (0x20, 31, distance - 1)
            } else {
                (0x10 | (distance >> 15 << 3) as u8, 7, distance)
            };
            push_length(code, most, len - 2, &mut out);
            out.extend(((stored << 2) as u16).to_le_bytes());
            written = at;
        }
    }
    push_literals(&input[written..], &mut out);
    out.extend(END);
    out
}

fn lz4_length(nibble: u8, bytes: &mut impl Iterator<Item = u8>) -> usize {
    let (mut len, mut goes_on) = (usize::from(nibble), nibble == 15);
    while goes_on && let Some(byte) = bytes.next() {
        (len, goes_on) = (len + usize::from(byte), byte == 255);
    }
    len
}

/// A length lies in its instruction if it is at most `most`. Else each zero byte that follows counts 255.
fn push_length(code: u8, most: usize, len: usize, out: &mut Vec<u8>) {
    if len <= most {
        return out.push(code | len as u8);
    }
    out.push(code);
    out.resize(out.len() + (len - most - 1) / 255, 0);
    out.push(((len - most - 1) % 255 + 1) as u8);
}

fn push_literals(literals: &[u8], out: &mut Vec<u8>) {
    match (literals.len(), &mut out[..]) {
        // Up to three are counted in the match before them.
        (len @ ..=3, [.., distance, _]) => *distance |= len as u8,
        (len @ ..=3, _) => out.push(17 + len as u8),
        (len, _) => push_length(0, 15, len - 3, out),
    }
    out.extend_from_slice(literals);
}

#[cfg(test)]
mod tests {
    #[test]
    fn matches_of_any_length_and_distance_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut input = vec![7; 9];
        while input.len() < 400_000 {
            let (literals, len) = (random.usize(..600) >> random.u32(..10), random.usize(..600) >> random.u32(..8));
            input.extend(std::iter::repeat_with(|| random.u8(..)).take(literals));
            let distance = random.usize(1..input.len().min(70_000));
            (0..len).for_each(|_| input.push(input[input.len() - distance]));
        }
        let mut output = vec![0; input.len()];
        assert_eq!(lzokay::decompress::decompress(&super::compress(&input), &mut output).ok(), Some(input.len()));
        assert!(output == input);
    }
}
