//! CRC32C, in hardware.
//!
//! Every page that is cached or served is summed. For a length that is not known beforehand, joining the sums of its parts
//! takes a quarter of the time, so a page has a routine of its own where the processor allows.

#[inline]
pub fn checksum(bytes: &[u8]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Ok(page) = bytes.try_into()
        && is_x86_feature_detected!("vpclmulqdq")
        && is_x86_feature_detected!("avx2")
    {
        // SAFETY: the processor has these two, and they imply the others.
        return unsafe { page::checksum(page) };
    }
    crc_fast::crc32_iscsi(bytes)
}

/// The carry-less multiplier folds the page's head, while the CRC unit sums the three parts of its tail.
#[cfg(target_arch = "x86_64")]
mod page {
    use std::arch::x86_64::*;

    const BYTES: usize = hotblock_block::PAGE_BYTES as usize;
    const ROUNDS: usize = 16;
    /// What a round takes from the head, and from each part of the tail.
    const ROW: usize = 128;
    const STEP: usize = 40;
    const HEAD: usize = (ROUNDS + 1) * ROW;
    const PART: usize = ROUNDS * STEP;
    const _: () = assert!(HEAD + 3 * PART == BYTES);

    /// x to this power, modulo Castagnoli's polynomial, with the highest coefficient in the lowest bit.
    const fn power(mut exponent: usize) -> i64 {
        let mut value = 1 << 31;
        while exponent > 0 {
            (value, exponent) = (value >> 1 ^ ((value & 1) * 0x82f6_3b78), exponent - 1);
        }
        value
    }

    /// Carries each 16 bytes forward, onto those that lie `DISTANCE` bytes on.
    #[target_feature(enable = "avx2,vpclmulqdq")]
    fn fold<const DISTANCE: usize>(from: __m256i, onto: __m256i) -> __m256i {
        let (first, second) = const { (power(8 * DISTANCE + 31), power(8 * DISTANCE - 33)) };
        let factors = _mm256_set_epi64x(second, first, second, first);
        let halves = [_mm256_clmulepi64_epi128::<0>(from, factors), _mm256_clmulepi64_epi128::<0x11>(from, factors)];
        _mm256_xor_si256(_mm256_xor_si256(halves[0], onto), halves[1])
    }

    /// What a sum becomes when `DISTANCE` zeros follow.
    #[target_feature(enable = "sse4.2,pclmulqdq")]
    fn shift<const DISTANCE: usize>(sum: u64) -> u64 {
        let factor = _mm_cvtsi64_si128(const { power(8 * DISTANCE - 33) });
        _mm_crc32_u64(0, _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(sum as i64), factor)) as u64)
    }

    #[target_feature(enable = "avx2,vpclmulqdq,pclmulqdq")]
    pub fn checksum(page: &[u8; BYTES]) -> u32 {
        let (vectors, words) = (page.as_chunks::<32>().0, page.as_chunks::<8>().0);
        // SAFETY: the load takes 32 bytes, at any alignment, from an array of 32.
        let load = |number: usize| unsafe { _mm256_loadu_si256(vectors[number].as_ptr().cast()) };
        let mut row =
            [_mm256_xor_si256(load(0), _mm256_set_epi64x(0, 0, 0, u32::MAX.into())), load(1), load(2), load(3)];
        let mut parts = [0; 3];
        for round in 0..ROUNDS {
            for (lane, vector) in row.iter_mut().enumerate() {
                *vector = fold::<ROW>(*vector, load(4 * (round + 1) + lane));
            }
            for word in 0..STEP / 8 {
                for (part, sum) in parts.iter_mut().enumerate() {
                    *sum =
                        _mm_crc32_u64(*sum, u64::from_le_bytes(words[(HEAD + part * PART + round * STEP) / 8 + word]));
                }
            }
        }
        let last = fold::<64>(fold::<32>(row[0], row[1]), fold::<32>(row[2], row[3]));
        let last = [
            _mm256_extract_epi64::<0>(last),
            _mm256_extract_epi64::<1>(last),
            _mm256_extract_epi64::<2>(last),
            _mm256_extract_epi64::<3>(last),
        ];
        let head = last.into_iter().fold(0, |sum, word| _mm_crc32_u64(sum, word as u64));
        !(shift::<{ 3 * PART }>(head) ^ shift::<{ 2 * PART }>(parts[0]) ^ shift::<PART>(parts[1]) ^ parts[2]) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::checksum;

    #[test]
    fn a_page_has_the_sum_that_the_standard_gives_it() {
        assert_eq!(checksum(b"123456789"), 0xe306_9283);
        let (mut dice, mut bytes) = (fastrand::Rng::with_seed(1), [0; 4096 + 64]);
        for start in 0..64 {
            let page = &bytes[start..][..4096];
            assert_eq!(checksum(page), crc_fast::crc32_iscsi(page));
            dice.fill(&mut bytes);
        }
    }
}
