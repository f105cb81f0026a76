//! zstd, alone or against an earlier version. Both directions give `None` for what they cannot do.

use zstd::zstd_safe::{self, CCtx, CLEVEL_DEFAULT, CParameter, DCtx, MAGIC_DICTIONARY};

use crate::pool::Pool;

/// Above this, zstd's default window and match finder lose sight of the earlier version.
const LARGE: usize = 256 << 10;

// Making a context asks the processor what it can do, which in a virtual machine costs more than a small object does.
static COMPRESSORS: Pool<CCtx<'static>> = Pool::new(CCtx::create);
static DECOMPRESSORS: Pool<DCtx<'static>> = Pool::new(DCtx::create);

pub fn compress(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut packed = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
    COMPRESSORS.with(|context| context.compress(&mut packed, bytes, 1)).ok()?;
    Some(packed)
}

pub fn compress_against(base: &[u8], bytes: &[u8]) -> Option<Vec<u8>> {
    // zstd would read such a base as one of its own dictionaries, and not as plain bytes.
    if base.starts_with(&MAGIC_DICTIONARY.to_le_bytes()) {
        return None;
    }
    let mut packed = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
    if base.len() > LARGE {
        let (mut context, window) = (CCtx::try_create()?, (base.len() + bytes.len()).ilog2() + 1);
        context.set_parameter(CParameter::WindowLog(window.min(27))).ok()?;
        context.set_parameter(CParameter::EnableLongDistanceMatching(true)).ok()?;
        context.ref_prefix(base).ok()?;
        context.compress2(&mut packed, bytes).ok()?;
    } else {
        COMPRESSORS.with(|context| context.compress_using_dict(&mut packed, bytes, base, CLEVEL_DEFAULT)).ok()?;
    }
    Some(packed)
}

pub fn decompress(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    decompress_against(&[], packed, size)
}

pub fn decompress_against(base: &[u8], packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size);
    DECOMPRESSORS.with(|context| context.decompress_using_dict(&mut bytes, packed, base)).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delta_gives_its_version_back_and_a_dictionary_is_no_base() {
        let text = |lines: u32| (0..lines).flat_map(|n| format!("{:x}\n", n.wrapping_mul(2_654_435_761)).into_bytes());
        for lines in [0, 1, 1000, 100_000] {
            let (base, next) = (Vec::from_iter(text(lines)), Vec::from_iter(text(lines + 1)));
            let delta = compress_against(&base, &next).unwrap();
            assert!(delta.len() < 200, "{} bytes for {lines} lines", delta.len());
            assert_eq!(decompress_against(&base, &delta, next.len()).unwrap(), next);
        }
        let dictionary = Vec::from_iter(MAGIC_DICTIONARY.to_le_bytes().into_iter().chain(text(1000)));
        assert_eq!(compress_against(&dictionary, &dictionary), None);
    }
}
