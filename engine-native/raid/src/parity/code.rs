//! Parity over some columns of a row: P is the sum of the data strips, and Q weighs strip *i* by 2^*i*. No I/O.

use hotblock_block::Buffer;

use super::galois::{add_times, inverse, logarithm, power, times};

/// The weight of a data strip in P, which is parity 0, or in Q.
pub fn weight(parity: usize, strip: usize) -> u8 {
    power(parity * strip)
}

pub fn encode(parity: usize, data: &[Buffer]) -> Buffer {
    let mut sum = Buffer::zeroed(data[0].len());
    data.iter().enumerate().for_each(|(strip, bytes)| add_times(&mut sum, bytes, weight(parity, strip)));
    sum
}

/// What a stored parity has beyond what the data gives.
pub fn syndrome(parity: usize, stored: &[u8], data: &[Buffer]) -> Buffer {
    let mut difference = encode(parity, data);
    add_times(&mut difference, stored, 1);
    difference
}

/// Fills in the `lost` data strips, which must hold zeros, from as many parities, given with their numbers in order.
pub fn solve(data: &mut [Buffer], lost: &[usize], parities: &[(usize, Buffer)]) {
    let sums: Vec<_> = parities.iter().map(|(parity, stored)| syndrome(*parity, stored, data)).collect();
    match *lost {
        [] => {}
        [only] => add_times(&mut data[only], &sums[0], inverse(weight(parities[0].0, only))),
        [first, second] => {
            let divisor = inverse(power(first) ^ power(second));
            for (strip, other) in [(first, second), (second, first)] {
                add_times(&mut data[strip], &sums[0], times(power(other), divisor));
                add_times(&mut data[strip], &sums[1], divisor);
            }
        }
        _ => unreachable!("there are two parities at most"),
    }
}

/// The one data strip whose damage would explain both syndromes, if there is one.
pub fn culprit(p: &[u8], q: &[u8], strips: usize) -> Option<usize> {
    let (first_p, first_q) = p.iter().zip(q).find(|(p, q)| **p != 0 && **q != 0)?;
    let strip = (255 + logarithm(*first_q) - logarithm(*first_p)) % 255;
    (strip < strips && p.iter().zip(q).all(|(p, q)| times(*p, power(strip)) == *q)).then_some(strip)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_two_strips_come_back_and_any_one_is_found_out() {
        let mut dice = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let strips = [2, 3, 7, 254][dice.usize(..4)];
            let noise: Vec<Vec<u8>> = (0..strips).map(|_| (0..64).map(|_| dice.u8(..)).collect()).collect();
            let data = || noise.iter().map(|bytes| Buffer::copy_of(bytes)).collect::<Vec<_>>();
            let first = dice.usize(..strips - 1);
            let second = dice.usize(first + 1..strips);
            for (lost, parities) in [(&[first][..], 0..1), (&[second], 1..2), (&[first, second], 0..2)] {
                let mut damaged = data();
                lost.iter().for_each(|&strip| damaged[strip].fill(0));
                solve(
                    &mut damaged,
                    lost,
                    &parities.map(|parity| (parity, encode(parity, &data()))).collect::<Vec<_>>(),
                );
                assert!(damaged.iter().zip(&noise).all(|(solved, original)| **solved == **original));
            }
            let mut damaged = data();
            damaged[second][dice.usize(..64)] ^= dice.u8(1..);
            let [p, q] = [0, 1].map(|parity| syndrome(parity, &encode(parity, &data()), &damaged));
            assert_eq!(culprit(&p, &q, strips), Some(second));
        }
    }
}
