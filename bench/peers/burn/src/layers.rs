//! Products, normalisation, attention and loss.

use burn_backend::Scalar;
use burn_backend::ops::{
    ActivationOps, AttentionModuleOptions, BoolTensorOps, CausalAlignment, FloatTensorOps,
    IntTensorOps, ModuleOps,
};
use burn_flex::{Flex, FlexTensor};

use crate::call::{Call, Result, lacks};
use crate::elementwise::Kind::{self, Float, Int};
use crate::elementwise::{pair, unary};
use crate::row::{Row, shape, with_rank};

pub fn prepare(row: &Row) -> Result<Option<Call>> {
    let (attrs, x) = (&row.attrs, row.x.clone());
    let eps = attrs.eps.unwrap_or(1e-5);
    Ok(Some(match (row.op.as_str(), Kind::of(x.dtype())) {
        ("matmul", kind @ (Float | Int)) => matmul(row, kind)?,
        ("linear", Float) => linear(row)?,
        ("linear_backward", Float) => {
            let operands = (x, row.input(1)?, row.input(2)?.transpose(0, 1));
            let has_bias = row.optional(3).is_some();
            Call::many(operands, move |(grad, x, weight)| {
                [
                    Some(Flex::linear_x_backward(weight, grad.clone())),
                    Some(Flex::linear_weight_backward(x, grad.clone()).transpose(0, 1)),
                    has_bias.then(|| Flex::linear_bias_backward(grad)),
                ]
            })
        }
        ("softmax", Float) => Call::one((x, row.dim_or(-1)?), |(x, dim)| Flex::softmax(x, dim)),
        ("log_softmax", Float) => {
            Call::one((x, row.dim_or(-1)?), |(x, dim)| Flex::log_softmax(x, dim))
        }
        ("layer_norm" | "rms_norm", _) if attrs.axes.unwrap_or(1) != 1 => {
            return lacks("norms cover the last axis only");
        }
        ("layer_norm", Float) => Call::one(
            (x, affine(row, 1)?, row.alike(2)?),
            move |(x, weight, bias)| Flex::layer_norm(x, weight, bias, eps),
        ),
        ("rms_norm", Float) => {
            let weight = row
                .alike(1)?
                .map(|weight| with_rank(&weight, shape(&x).len()));
            let eps = attrs.eps.unwrap_or(f32::EPSILON.into());
            Call::one((x, weight), move |(x, weight)| rms_norm(x, weight, eps))
        }
        ("batch_norm", Float) => {
            let operands = (
                x,
                row.input(1)?,
                row.input(2)?,
                affine(row, 3)?,
                affine(row, 4)?,
            );
            Call::one(operands, move |(x, mean, var, weight, bias)| {
                Flex::batch_norm(x, weight, bias, mean, var, eps)
            })
        }
        ("attention", Float) => attention(row)?,
        ("ctc_loss", Float) => {
            let operands = (x, row.input(1)?, row.input(2)?, row.input(3)?, attrs.blank);
            Call::one(operands, |(x, targets, x_lens, target_lens, blank)| {
                Flex::ctc_loss(x, targets, x_lens, target_lens, blank)
            })
        }
        _ => return Ok(None),
    }))
}

/// The residual (input 3) and activation of `linear` and `conv`, which burn-flex does not fuse.
pub fn epilogue(row: &Row) -> Result<impl Fn(FlexTensor) -> FlexTensor + use<>> {
    let residual = row.alike(3)?;
    let activation = match row.attrs.activation.as_deref() {
        None | Some("" | "none") => std::convert::identity,
        Some(name) => unary(name, Float).ok_or(format!("unknown activation {name:?}"))?,
    };
    Ok(move |y| match &residual {
        Some(residual) => {
            let residual = with_rank(residual, shape(&y).len());
            activation(Flex::float_add(y, residual))
        }
        None => activation(y),
    })
}

fn matmul(row: &Row, kind: Kind) -> Result<Call> {
    if shape(&row.x).len() < 2 || shape(&row.input(1)?).len() < 2 {
        return lacks("matmul takes no vectors");
    }
    let op = if kind == Float {
        Flex::float_matmul
    } else {
        Flex::int_matmul
    };
    Ok(Call::one(pair(row)?, move |(a, b)| op(a, b)))
}

fn linear(row: &Row) -> Result<Call> {
    if shape(&row.x).len() < 2 {
        return lacks("linear takes no vectors");
    }
    // Burn stores a weight as [in, out].
    let mut weight = row
        .alike(1)?
        .ok_or("the weight is missing")?
        .transpose(0, 1);
    if row.is_constant(1) {
        weight = weight.to_contiguous();
    }
    let finish = epilogue(row)?;
    Ok(Call::one(
        (row.x.clone(), weight, row.alike(2)?),
        move |(x, weight, bias)| finish(Flex::linear(x, weight, bias)),
    ))
}

/// A norm's weight or bias that is optional in Kiln and required in Burn.
fn affine(row: &Row, i: usize) -> Result<FlexTensor> {
    row.alike(i)?
        .map_or_else(|| lacks(format!("{} needs input {i}", row.op)), Ok)
}

/// Burn has no kernel for this norm, so it is made of simpler operations.
fn rms_norm(x: FlexTensor, weight: Option<FlexTensor>, eps: f64) -> FlexTensor {
    let squares = Flex::float_powi_scalar(x.clone(), Scalar::Int(2));
    let mean = Flex::float_mean_dim(squares, shape(&x).len() - 1);
    let rms = Flex::float_sqrt(Flex::float_add_scalar(mean, Scalar::Float(eps)));
    weight
        .into_iter()
        .fold(Flex::float_div(x, rms), Flex::float_mul)
}

fn attention(row: &Row) -> Result<Call> {
    let attrs = &row.attrs;
    let (is_causal, causal_alignment) = match attrs.causal.as_deref() {
        None | Some("" | "none") => (false, CausalAlignment::default()),
        Some("top_left") => (true, CausalAlignment::TopLeft),
        Some("bottom_right") => (true, CausalAlignment::BottomRight),
        Some(other) => return lacks(format!("no causal form {other:?}")),
    };
    let softcap = attrs.softcap.filter(|&cap| cap != 0.0);
    let options = AttentionModuleOptions {
        scale: attrs.scale,
        softcap,
        is_causal,
        causal_alignment,
    };
    // In Burn's mask true hides; a user would build it that way, so the inversion is not timed.
    let mask = row
        .optional(3)
        .map(|mask| Flex::bool_not(with_rank(&mask, 4)));
    let bias = row.alike(4)?.map(|bias| with_rank(&bias, 4));
    let operands = (row.x.clone(), row.input(1)?, row.input(2)?, mask, bias);
    Ok(Call::one(operands, move |(q, k, v, mask, bias)| {
        Flex::attention(q, k, v, mask, bias, options)
    }))
}
