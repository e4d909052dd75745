//! Operations that work element by element.

use burn_backend::ops::{ActivationOps, BoolTensorOps, FloatTensorOps, IntTensorOps};
use burn_backend::{BoolStore, DType, Scalar};
use burn_flex::{Flex, FlexTensor};

use crate::call::{Call, Result, lacks};
use crate::row::{Row, shape};
use crate::storage::{BOOL, dtype_named};

pub type Unary = fn(FlexTensor) -> FlexTensor;
type Binary = fn(FlexTensor, FlexTensor) -> FlexTensor;
type WithScalar = fn(FlexTensor, Scalar) -> FlexTensor;
type Comparison = fn(FlexTensor, FlexTensor, BoolStore) -> FlexTensor;

/// Burn has one set of functions for each kind of dtype.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Float,
    Int,
    Bool,
}
use Kind::{Bool, Float, Int};

impl Kind {
    pub fn of(dtype: DType) -> Self {
        match dtype {
            DType::Bool(_) => Bool,
            _ if dtype.is_float() => Float,
            _ => Int,
        }
    }
}

pub fn prepare(row: &Row) -> Result<Option<Call>> {
    let (op, attrs, x) = (row.op.as_str(), &row.attrs, row.x.clone());
    let kind = Kind::of(x.dtype());
    if attrs.approximate.as_deref() == Some("tanh") {
        return lacks("no kernel for the tanh form of gelu");
    }
    if let Some(op) = unary(op, kind) {
        return Ok(Some(Call::one(x, op)));
    }
    if let (Some(op), Some(number)) = (with_scalar(op, kind), number(row.optional(1))) {
        return Ok(Some(Call::one(x, move |x| op(x, number))));
    }
    if let Some(op) = binary(op, kind) {
        return Ok(Some(Call::one(pair(row)?, move |(a, b)| op(a, b))));
    }
    if let Some(op) = comparison(op, kind) {
        return Ok(Some(Call::one(pair(row)?, move |(a, b)| op(a, b, BOOL))));
    }
    Ok(Some(match (op, kind) {
        ("contiguous", _) if x.is_contiguous() => return lacks("no copy of a contiguous tensor"),
        ("contiguous", _) => Call::one(x, |x| x.to_contiguous()),
        ("cast", _) => cast(x, dtype_named(&attrs.dtype)?)?,
        ("where", _) => {
            let operands = (row.aligned(0)?, row.aligned(1)?, row.aligned(2)?);
            let op = match Kind::of(operands.1.dtype()) {
                Float => Flex::float_mask_where,
                Int => Flex::int_mask_where,
                Bool => Flex::bool_mask_where,
            };
            Call::one(operands, move |(cond, a, b)| op(b, cond, a))
        }
        ("clamp", Float) => {
            match [1, 2].map(|i| row.optional(i).map(|bound| number(Some(bound)))) {
                [Some(Some(min)), Some(Some(max))] => {
                    Call::one(x, move |x| Flex::float_clamp(x, min, max))
                }
                [Some(Some(min)), None] => Call::one(x, move |x| Flex::float_clamp_min(x, min)),
                [None, Some(Some(max))] => Call::one(x, move |x| Flex::float_clamp_max(x, max)),
                _ => return lacks("clamp takes numbers as bounds"),
            }
        }
        ("leaky_relu", Float) => {
            let slope = Scalar::Float(attrs.negative_slope.unwrap_or(0.01));
            Call::one(x, move |x| Flex::leaky_relu(x, slope))
        }
        ("hardsigmoid", Float) => {
            let alpha = Scalar::Float(attrs.alpha.unwrap_or(1.0 / 6.0));
            let beta = Scalar::Float(attrs.beta.unwrap_or(0.5));
            Call::one(x, move |x| Flex::hard_sigmoid(x, alpha, beta))
        }
        _ => return Ok(None),
    }))
}

/// The first two inputs, ready to broadcast.
pub fn pair(row: &Row) -> Result<(FlexTensor, FlexTensor)> {
    row.alike(1)?;
    Ok((row.aligned(0)?, row.aligned(1)?))
}

/// The value of a float operand of rank 0, which a Burn user passes as a number.
fn number(operand: Option<FlexTensor>) -> Option<Scalar> {
    let operand =
        operand.filter(|operand| shape(operand).is_empty() && operand.dtype().is_float())?;
    operand
        .reshape([1].into())
        .into_data()
        .iter::<f64>()
        .next()
        .map(Scalar::Float)
}

fn cast(x: FlexTensor, to: DType) -> Result<Call> {
    Ok(match (Kind::of(x.dtype()), Kind::of(to)) {
        _ if x.dtype() == to => return lacks("a cast to the same dtype makes no copy"),
        (Float, Float) => Call::one(x, move |x| Flex::float_cast(x, to.into())),
        (Float, Int) => Call::one(x, move |x| Flex::float_into_int(x, to.into())),
        (Float, Bool) => Call::one(x, |x| {
            Flex::float_not_equal_elem(x, Scalar::Float(0.0), BOOL)
        }),
        (Int, Float) => Call::one(x, move |x| Flex::int_into_float(x, to.into())),
        (Int, Int) => Call::one(x, move |x| Flex::int_cast(x, to.into())),
        (Int, Bool) => Call::one(x, |x| Flex::int_not_equal_elem(x, Scalar::Int(0), BOOL)),
        (Bool, Float) => Call::one(x, move |x| Flex::bool_into_float(x, to.into())),
        (Bool, _) => Call::one(x, move |x| Flex::bool_into_int(x, to.into())),
    })
}

pub fn unary(op: &str, kind: Kind) -> Option<Unary> {
    Some(match (op, kind) {
        ("exp", Float) => Flex::float_exp,
        ("log", Float) => Flex::float_log,
        ("log1p", Float) => Flex::float_log1p,
        ("sqrt", Float) => Flex::float_sqrt,
        ("reciprocal", Float) => Flex::float_recip,
        ("sin", Float) => Flex::float_sin,
        ("cos", Float) => Flex::float_cos,
        ("tan", Float) => Flex::float_tan,
        ("sinh", Float) => Flex::float_sinh,
        ("cosh", Float) => Flex::float_cosh,
        ("tanh", Float) => Flex::float_tanh,
        ("asin", Float) => Flex::float_asin,
        ("acos", Float) => Flex::float_acos,
        ("atan", Float) => Flex::float_atan,
        ("asinh", Float) => Flex::float_asinh,
        ("acosh", Float) => Flex::float_acosh,
        ("atanh", Float) => Flex::float_atanh,
        ("erf", Float) => Flex::float_erf,
        ("round", Float) => Flex::float_round,
        ("floor", Float) => Flex::float_floor,
        ("ceil", Float) => Flex::float_ceil,
        ("trunc", Float) => Flex::float_trunc,
        ("neg", Float) => Flex::float_neg,
        ("abs", Float) => Flex::float_abs,
        ("sign", Float) => Flex::float_sign,
        ("rsqrt", Float) => |x| Flex::float_recip(Flex::float_sqrt(x)),
        ("isnan", Float) => |x| Flex::float_is_nan(x, BOOL),
        ("isinf", Float) => |x| Flex::float_is_inf(x, BOOL),
        ("relu", Float) => Flex::relu,
        ("gelu", Float) => Flex::gelu,
        ("sigmoid", Float) => Flex::sigmoid,
        ("logsigmoid", Float) => Flex::log_sigmoid,
        ("silu", Float) => |x| Flex::float_mul(x.clone(), Flex::sigmoid(x)),
        ("neg", Int) => Flex::int_neg,
        ("abs", Int) => Flex::int_abs,
        ("sign", Int) => Flex::int_sign,
        ("bitwise_not", Int) => Flex::bitwise_not,
        ("bitwise_not", Bool) => Flex::bool_not,
        _ => return None,
    })
}

fn binary(op: &str, kind: Kind) -> Option<Binary> {
    Some(match (op, kind) {
        ("add", Float) => Flex::float_add,
        ("sub", Float) => Flex::float_sub,
        ("mul", Float) => Flex::float_mul,
        ("div", Float) => Flex::float_div,
        ("remainder", Float) => Flex::float_remainder,
        ("fmod", Float) => Flex::float_fmod,
        ("pow", Float) => Flex::float_powf,
        ("atan2", Float) => Flex::float_atan2,
        ("hypot", Float) => Flex::float_hypot,
        ("prelu", Float) => Flex::prelu,
        ("maximum", Float) => {
            |a, b| Flex::float_mask_where(a.clone(), Flex::float_lower(a, b.clone(), BOOL), b)
        }
        ("minimum", Float) => {
            |a, b| Flex::float_mask_where(a.clone(), Flex::float_greater(a, b.clone(), BOOL), b)
        }
        ("relu_backward", Float) => |grad, x| Flex::relu_backward(x, grad),
        ("gelu_backward", Float) => |grad, x| Flex::gelu_backward(x, grad),
        ("sigmoid_backward", Float) => |grad, x| Flex::sigmoid_backward(Flex::sigmoid(x), grad),
        ("logsigmoid_backward", Float) => |grad, x| Flex::log_sigmoid_backward(x, grad),
        ("add", Int) => Flex::int_add,
        ("sub", Int) => Flex::int_sub,
        ("mul", Int) => Flex::int_mul,
        ("div", Int) => Flex::int_div,
        ("remainder", Int) => Flex::int_remainder,
        ("pow", Int) => Flex::int_powi,
        ("bitwise_and", Int) => Flex::bitwise_and,
        ("bitwise_or", Int) => Flex::bitwise_or,
        ("bitwise_xor", Int) => Flex::bitwise_xor,
        ("shift_left", Int) => Flex::bitwise_left_shift,
        ("shift_right", Int) => Flex::bitwise_right_shift,
        ("bitwise_and", Bool) => Flex::bool_and,
        ("bitwise_or", Bool) => Flex::bool_or,
        ("bitwise_xor", Bool) => Flex::bool_xor,
        ("eq", Bool) => Flex::bool_equal,
        ("ne", Bool) => Flex::bool_not_equal,
        _ => return None,
    })
}

fn with_scalar(op: &str, kind: Kind) -> Option<WithScalar> {
    Some(match (op, kind) {
        ("add", Float) => Flex::float_add_scalar,
        ("sub", Float) => Flex::float_sub_scalar,
        ("mul", Float) => Flex::float_mul_scalar,
        ("div", Float) => Flex::float_div_scalar,
        ("pow", Float) => Flex::float_powf_scalar,
        _ => return None,
    })
}

fn comparison(op: &str, kind: Kind) -> Option<Comparison> {
    Some(match (op, kind) {
        ("eq", Float) => Flex::float_equal,
        ("ne", Float) => Flex::float_not_equal,
        ("lt", Float) => Flex::float_lower,
        ("le", Float) => Flex::float_lower_equal,
        ("gt", Float) => Flex::float_greater,
        ("ge", Float) => Flex::float_greater_equal,
        ("eq", Int) => Flex::int_equal,
        ("ne", Int) => Flex::int_not_equal,
        ("lt", Int) => Flex::int_lower,
        ("le", Int) => Flex::int_lower_equal,
        ("gt", Int) => Flex::int_greater,
        ("ge", Int) => Flex::int_greater_equal,
        _ => return None,
    })
}
