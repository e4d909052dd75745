//! Reductions, scans, ordering and Fourier transforms: work along axes.

use burn_backend::ops::{BoolTensorOps, FloatTensorOps, IntTensorOps};
use burn_backend::{DType, IntDType, Scalar};
use burn_flex::ops::fft;
use burn_flex::{Flex, FlexTensor};

use crate::call::{Call, Result, lacks};
use crate::elementwise::Kind::{self, Bool, Float, Int};
use crate::elementwise::Unary;
use crate::row::{Row, shape};

type Along = fn(FlexTensor, usize) -> FlexTensor;

pub fn prepare(row: &Row) -> Result<Option<Call>> {
    let (op, attrs, x) = (row.op.as_str(), &row.attrs, row.x.clone());
    let kind = Kind::of(x.dtype());
    if kind == Int && x.dtype().size() < 8 && matches!(op, "sum" | "prod" | "cumsum" | "cumprod") {
        return lacks("no widening of integers to 64 bits");
    }
    if let Some((whole, along)) = reduction(op, kind) {
        let axes = reduced_axes(row)?;
        let kept = reduced_shape(row, &axes);
        let call = if axes.len() == shape(&x).len() {
            Call::one(x, whole)
        } else if (op, kind) == ("sum", Float) && axes.len() > 1 {
            Call::one(x, move |x| Flex::float_sum_dims(x, &axes))
        } else {
            Call::one(x, move |x| axes.iter().copied().fold(x, along))
        };
        return Ok(Some(call.with_shape(kept)));
    }
    if let Some(scan) = scan(op, kind) {
        let dim = row.dim_or(0)?;
        return Ok(Some(Call::one(x, move |x| scan(x, dim))));
    }
    let (k, descending) = (attrs.k, attrs.descending);
    Ok(Some(match (op, kind) {
        ("argmax", Float) => along_one(row, |x, dim| Flex::float_argmax(x, dim, IntDType::I64))?,
        ("argmin", Float) => along_one(row, |x, dim| Flex::float_argmin(x, dim, IntDType::I64))?,
        ("var", Float) => {
            let correction = attrs.correction.unwrap_or(1.0);
            along_one(row, move |x, dim| variance(x, dim, correction))?
        }
        ("sort", Float) => {
            let dim = row.dim_or(-1)?;
            Call::two(x, move |x| {
                Flex::float_sort_with_indices(x, dim, descending, IntDType::I64)
            })
        }
        ("sort", Int) => {
            let dim = row.dim_or(-1)?;
            Call::two(x, move |x| {
                burn_flex::ops::sort::sort_with_indices(x, dim, descending)
            })
        }
        ("topk", Float) if attrs.largest == Some(false) => {
            return lacks("topk finds the largest only");
        }
        ("topk", Float) => {
            let dim = row.dim_or(-1)?;
            Call::two(x, move |x| {
                Flex::float_topk_with_indices(x, dim, k, IntDType::I64)
            })
        }
        ("rfft" | "irfft", Float) => fourier(row)?,
        _ => return Ok(None),
    }))
}

/// A reduction's form for a whole tensor and its form for one axis.
fn reduction(op: &str, kind: Kind) -> Option<(Unary, Along)> {
    Some(match (op, kind) {
        ("sum", Float) => (Flex::float_sum, Flex::float_sum_dim),
        ("prod", Float) => (Flex::float_prod, Flex::float_prod_dim),
        ("mean", Float) => (Flex::float_mean, Flex::float_mean_dim),
        ("amax", Float) => (Flex::float_max, Flex::float_max_dim),
        ("amin", Float) => (Flex::float_min, Flex::float_min_dim),
        ("sum", Int) => (Flex::int_sum, Flex::int_sum_dim),
        ("prod", Int) => (Flex::int_prod, Flex::int_prod_dim),
        ("amax", Int) => (Flex::int_max, Flex::int_max_dim),
        ("amin", Int) => (Flex::int_min, Flex::int_min_dim),
        ("any", Bool) => (Flex::bool_any, Flex::bool_any_dim),
        ("all", Bool) => (Flex::bool_all, Flex::bool_all_dim),
        _ => return None,
    })
}

fn scan(op: &str, kind: Kind) -> Option<Along> {
    Some(match (op, kind) {
        ("cumsum", Float) => Flex::float_cumsum,
        ("cumprod", Float) => Flex::float_cumprod,
        ("cummax", Float) => Flex::float_cummax,
        ("cummin", Float) => Flex::float_cummin,
        ("cumsum", Int) => Flex::int_cumsum,
        ("cumprod", Int) => Flex::int_cumprod,
        ("cummax", Int) => Flex::int_cummax,
        ("cummin", Int) => Flex::int_cummin,
        _ => return None,
    })
}

fn reduced_axes(row: &Row) -> Result<Vec<usize>> {
    let named = row.attrs.dims.iter().chain(&row.attrs.dim);
    let axes = named
        .map(|&dim| row.axis(dim))
        .collect::<Result<Vec<_>>>()?;
    Ok(if axes.is_empty() {
        (0..shape(&row.x).len()).collect()
    } else {
        axes
    })
}

fn reduced_shape(row: &Row, axes: &[usize]) -> Vec<usize> {
    let kept = |(axis, &size)| {
        if axes.contains(&axis) {
            row.attrs.keepdim.then_some(1)
        } else {
            Some(size)
        }
    };
    shape(&row.x).iter().enumerate().filter_map(kept).collect()
}

/// Prepares a reduction that Burn has for a single axis; all axes are flattened into one.
fn along_one(row: &Row, op: impl Fn(FlexTensor, usize) -> FlexTensor + 'static) -> Result<Call> {
    let (x, axes) = (row.x.clone(), reduced_axes(row)?);
    let len = x.layout().num_elements();
    let call = match axes[..] {
        [dim] => Call::one(x, move |x| op(x, dim)),
        _ if axes.len() == shape(&x).len() => Call::one(x, move |x| op(x.reshape([len].into()), 0)),
        _ => return lacks(format!("{} reduces one axis at a time", row.op)),
    };
    Ok(call.with_shape(reduced_shape(row, &axes)))
}

/// Burn has no variance kernel, so this takes the usual two passes.
fn variance(x: FlexTensor, dim: usize, correction: f64) -> FlexTensor {
    let divisor = Scalar::Float(shape(&x)[dim] as f64 - correction);
    let centred = Flex::float_sub(x.clone(), Flex::float_mean_dim(x, dim));
    let squares = Flex::float_powi_scalar(centred, Scalar::Int(2));
    Flex::float_div_scalar(Flex::float_sum_dim(squares, dim), divisor)
}

fn fourier(row: &Row) -> Result<Call> {
    let (x, dim, inverse) = (row.x.clone(), row.dim_or(-1)?, row.op == "irfft");
    let size = shape(&x)[dim];
    let len = row.attrs.n.unwrap_or(if inverse {
        2 * size.saturating_sub(1)
    } else {
        size
    });
    if !len.is_power_of_two() {
        return lacks("transforms of powers of two only");
    }
    let n = row.attrs.n;
    // rfft_f64 widens a table of f32 twiddle factors, and irfft_f64 computes in f32.
    if x.dtype() != DType::F32 {
        return lacks("transforms have the precision of f32 only");
    }
    Ok(if inverse {
        Call::one((x, row.input(1)?), move |(re, im)| {
            fft::irfft_f32(re, im, dim, n)
        })
    } else {
        Call::two(x, move |x| fft::rfft_f32(x, dim, n))
    })
}
