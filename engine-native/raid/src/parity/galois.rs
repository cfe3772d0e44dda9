//! Arithmetic in GF(2^8) with the polynomial 0x11d and the generator 2, as in Anvin's "The mathematics of RAID-6".

const POWERS: [u8; 255] = {
    let (mut powers, mut exponent) = ([1u8; 255], 1);
    while exponent < 255 {
        powers[exponent] = double(powers[exponent - 1]);
        exponent += 1;
    }
    powers
};

const LOGARITHMS: [u8; 256] = {
    let (mut logarithms, mut exponent) = ([0; 256], 0);
    while exponent < 255 {
        logarithms[POWERS[exponent] as usize] = exponent as u8;
        exponent += 1;
    }
    logarithms
};

const fn double(value: u8) -> u8 {
    (value << 1) ^ ((value >> 7) * 0x1d)
}

/// The generator to that power.
pub fn power(exponent: usize) -> u8 {
    POWERS[exponent % 255]
}

/// Of anything but zero.
pub fn logarithm(value: u8) -> usize {
    LOGARITHMS[usize::from(value)].into()
}

pub fn times(a: u8, b: u8) -> u8 {
    if a == 0 || b == 0 { 0 } else { power(logarithm(a) + logarithm(b)) }
}

/// Of anything but zero.
pub fn inverse(value: u8) -> u8 {
    power(255 - logarithm(value))
}

/// Adds `factor` times `from` to `into`. Both are as long, and a multiple of 32 bytes.
pub fn add_times(into: &mut [u8], from: &[u8], factor: u8) {
    assert!(into.len() == from.len() && into.len().is_multiple_of(32), "parity is computed over whole pages");
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { add_times_avx2(into, from, factor) };
    }
    add_times_portably(into, from, factor);
}

/// Has no table and no branch in its loops, so the compiler turns them into SSE2 or NEON.
fn add_times_portably(into: &mut [u8], from: &[u8], factor: u8) {
    let pairs = into.iter_mut().zip(from);
    if factor == 1 {
        return pairs.for_each(|(sum, byte)| *sum ^= byte);
    }
    let by_bit: [u8; 8] = std::array::from_fn(|bit| times(factor, 1 << bit));
    pairs.for_each(|(sum, byte)| {
        *sum ^= (0..8).fold(0, |product, bit| product ^ (by_bit[bit] & (byte >> bit & 1).wrapping_neg()))
    });
}

/// Looks up the products of each byte's two halves, 32 bytes at a time.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn add_times_avx2(into: &mut [u8], from: &[u8], factor: u8) {
    use std::arch::x86_64::*;

    // SAFETY: it reads the 32 bytes of the array, at any alignment.
    let load = |bytes: &[u8; 32]| unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) };
    let table = |shift: usize| load(&std::array::from_fn(|half| times(factor, ((half % 16) << shift) as u8)));
    let (low, high, mask) = (table(0), table(4), _mm256_set1_epi8(0x0f));
    for (sum, bytes) in into.as_chunks_mut().0.iter_mut().zip(from.as_chunks().0) {
        let bytes = load(bytes);
        let of_low = _mm256_shuffle_epi8(low, _mm256_and_si256(bytes, mask));
        let of_high = _mm256_shuffle_epi8(high, _mm256_and_si256(_mm256_srli_epi16(bytes, 4), mask));
        let result = _mm256_xor_si256(load(sum), _mm256_xor_si256(of_low, of_high));
        // SAFETY: it writes the 32 bytes of the array, at any alignment.
        unsafe { _mm256_storeu_si256(sum.as_mut_ptr().cast(), result) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Long multiplication of polynomials, then long division.
    fn reference(a: u8, b: u8) -> u8 {
        let product = (0..8).filter(|bit| b >> bit & 1 == 1).fold(0u16, |sum, bit| sum ^ u16::from(a) << bit);
        (8..15).rev().fold(product, |rest, bit| if rest >> bit & 1 == 1 { rest ^ 0x11d << (bit - 8) } else { rest })
            as u8
    }

    #[test]
    fn every_product_matches_the_reference_on_every_path() {
        let mut dice = fastrand::Rng::with_seed(6);
        for factor in 0..=255 {
            let from: Vec<u8> = (0..=255).chain((0..33).map(|_| dice.u8(..))).collect();
            let before: Vec<u8> = from.iter().map(|_| dice.u8(..)).collect();
            for add in [add_times, add_times_portably] {
                let mut sum = before.clone();
                add(&mut sum[1..], &from[..288], factor);
                assert!((0..288).all(|at| sum[at + 1] == before[at + 1] ^ reference(from[at], factor)), "{factor}");
            }
            assert!(factor == 0 || reference(factor, inverse(factor)) == 1);
        }
    }
}
