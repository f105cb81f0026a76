//! zstd, alone or against an earlier version. Both directions give `None` for what they cannot do.

use std::cell::RefCell;

use zstd::zstd_safe::{self, CCtx, CParameter, DCtx};

/// Above this, zstd's default window and match finder lose sight of the earlier version.
const LARGE: usize = 256 << 10;

thread_local! {
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

pub fn compress(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut packed = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
    COMPRESSOR.with_borrow_mut(|context| context.compress(&mut packed, bytes, 1)).ok()?;
    Some(packed)
}

pub fn compress_against(base: &[u8], bytes: &[u8]) -> Option<Vec<u8>> {
    let mut packed = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
    let mut context = CCtx::try_create()?;
    if base.len() > LARGE {
        let window = (base.len() + bytes.len()).ilog2() + 1;
        context.set_parameter(CParameter::WindowLog(window.min(27))).ok()?;
        context.set_parameter(CParameter::EnableLongDistanceMatching(true)).ok()?;
    }
    context.ref_prefix(base).ok()?;
    context.compress2(&mut packed, bytes).ok()?;
    Some(packed)
}

pub fn decompress(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size);
    DECOMPRESSOR.with_borrow_mut(|context| context.decompress(&mut bytes, packed)).ok()?;
    Some(bytes)
}

pub fn decompress_against(base: &[u8], packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size);
    let mut context = DCtx::try_create()?;
    context.ref_prefix(base).ok()?;
    context.decompress(&mut bytes, packed).ok()?;
    Some(bytes)
}
