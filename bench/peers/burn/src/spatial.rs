//! Convolution, pooling and resampling.

use std::array::from_fn;

use burn_backend::IntDType;
use burn_backend::ops::{
    ConvOptions, ConvTransposeOptions, DeformConvOptions, FloatTensorOps, GridSampleOptions,
    GridSamplePaddingMode, InterpolateMode, InterpolateOptions, ModuleOps, UnfoldOptions,
};
use burn_flex::{Flex, FlexTensor};

use crate::call::{Call, Result, lacks};
use crate::layers::epilogue;
use crate::row::{Attrs, Row, shape};

type Conv<Options> = fn(FlexTensor, FlexTensor, Option<FlexTensor>, Options) -> FlexTensor;
type Gradient<const N: usize> =
    fn(FlexTensor, FlexTensor, FlexTensor, ConvOptions<N>) -> FlexTensor;
type BiasGradient = fn(FlexTensor, FlexTensor, FlexTensor) -> FlexTensor;

pub fn prepare(row: &Row) -> Result<Option<Call>> {
    let (attrs, x) = (&row.attrs, row.x.clone());
    if !x.dtype().is_float() {
        return Ok(None);
    }
    let (ceil, count_pad) = (attrs.ceil_mode, attrs.count_include_pad.unwrap_or(true));
    Ok(Some(
        match (row.op.as_str(), shape(&x).len().saturating_sub(2)) {
            ("conv", 1) => conv(row, Flex::conv1d)?,
            ("conv", 2) => conv(row, Flex::conv2d)?,
            ("conv", 3) => conv(row, Flex::conv3d)?,
            ("conv_transpose", 1) => conv_transpose(row, Flex::conv_transpose1d)?,
            ("conv_transpose", 2) => conv_transpose(row, Flex::conv_transpose2d)?,
            ("conv_transpose", 3) => conv_transpose(row, Flex::conv_transpose3d)?,
            ("conv_backward", 1) => conv_backward(
                row,
                Flex::conv1d_x_backward,
                Flex::conv1d_weight_backward,
                Flex::conv1d_bias_backward,
            )?,
            ("conv_backward", 2) => conv_backward(
                row,
                Flex::conv2d_x_backward,
                Flex::conv2d_weight_backward,
                Flex::conv2d_bias_backward,
            )?,
            ("conv_backward", 3) => conv_backward(
                row,
                Flex::conv3d_x_backward,
                Flex::conv3d_weight_backward,
                Flex::conv3d_bias_backward,
            )?,
            ("conv_transpose_backward", 2) => conv_transpose_backward(row)?,
            ("deform_conv2d", 2) => deform_conv(row)?,
            ("deform_conv2d_backward", 2) => deform_conv_backward(row)?,
            ("col2im", 1) => {
                let [stride, padding, dilation] = steps(attrs, [1; 2]);
                let kernel = per_axis(&attrs.kernel_size, [1; 2]);
                let size = attrs.output_size[..].try_into()?;
                Call::one(x, move |x| {
                    Flex::fold4d(
                        x,
                        size,
                        kernel,
                        UnfoldOptions::new(stride, padding, dilation),
                    )
                })
            }
            ("im2col", 2) => {
                let [stride, padding, dilation] = steps(attrs, [1; 2]);
                let kernel = per_axis(&attrs.kernel_size, [1; 2]);
                Call::one(x, move |x| {
                    Flex::unfold4d(x, kernel, UnfoldOptions::new(stride, padding, dilation))
                })
            }
            ("max_pool", 2) if attrs.return_indices => {
                let [kernel, stride, padding, dilation] = window(attrs);
                Call::two(x, move |x| {
                    let pooled = Flex::max_pool2d_with_indices(
                        x,
                        kernel,
                        stride,
                        padding,
                        dilation,
                        ceil,
                        IntDType::I64,
                    );
                    (pooled.output, pooled.indices)
                })
            }
            ("max_pool", _) if attrs.return_indices => {
                return lacks("indices are mapped for two axes");
            }
            ("max_pool", 1) => Call::one((x, window(attrs)), move |(x, [[k], [s], [p], [d]])| {
                Flex::max_pool1d(x, k, s, p, d, ceil)
            }),
            ("max_pool", 2) => Call::one((x, window(attrs)), move |(x, [k, s, p, d])| {
                Flex::max_pool2d(x, k, s, p, d, ceil)
            }),
            ("max_pool", 3) => Call::one((x, window(attrs)), move |(x, [k, s, p, d])| {
                Flex::max_pool3d(x, k, s, p, d, ceil)
            }),
            ("avg_pool", 1) => Call::one((x, window(attrs)), move |(x, [[k], [s], [p], [d]])| {
                Flex::avg_pool1d(x, k, s, p, d, count_pad, ceil)
            }),
            ("avg_pool", 2) => Call::one((x, window(attrs)), move |(x, [k, s, p, d])| {
                Flex::avg_pool2d(x, k, s, p, d, count_pad, ceil)
            }),
            ("avg_pool", 3) => Call::one((x, window(attrs)), move |(x, [k, s, p, d])| {
                Flex::avg_pool3d(x, k, s, p, d, count_pad, ceil)
            }),
            ("adaptive_avg_pool", 1) => Call::one(
                (x, attrs.output_size[..].try_into()?),
                |(x, [size]): (_, [usize; 1])| Flex::adaptive_avg_pool1d(x, size),
            ),
            ("adaptive_avg_pool", 2) => {
                Call::one((x, attrs.output_size[..].try_into()?), |(x, size)| {
                    Flex::adaptive_avg_pool2d(x, size)
                })
            }
            ("adaptive_avg_pool", 3) => {
                Call::one((x, attrs.output_size[..].try_into()?), |(x, size)| {
                    Flex::adaptive_avg_pool3d(x, size)
                })
            }
            ("max_pool_backward", 2) => {
                // As under Burn's autodiff, the forward pass has kept the indices.
                let (input, [k, s, p, d]) = (row.input(1)?, window(attrs));
                let pooled =
                    Flex::max_pool2d_with_indices(input.clone(), k, s, p, d, ceil, IntDType::I64);
                Call::one((x, input, pooled.indices), move |(grad, x, indices)| {
                    Flex::max_pool2d_with_indices_backward(x, k, s, p, d, ceil, grad, indices)
                        .x_grad
                })
            }
            ("avg_pool_backward", 2) => {
                let [k, s, p, d] = window(attrs);
                Call::one((x, row.input(1)?), move |(grad, x)| {
                    Flex::avg_pool2d_backward(x, grad, k, s, p, d, count_pad, ceil)
                })
            }
            ("adaptive_avg_pool_backward", 2) => Call::one((x, row.input(1)?), |(grad, x)| {
                Flex::adaptive_avg_pool2d_backward(x, grad)
            }),
            ("interpolate", 2) => {
                let (size, options) = resizing(attrs)?;
                Call::one(x, move |x| Flex::interpolate(x, size, options.clone()))
            }
            ("interpolate_backward", 2) => {
                let (size, options) = resizing(attrs)?;
                Call::one((x, row.input(1)?), move |(grad, x)| {
                    Flex::interpolate_backward(x, grad, size, options.clone())
                })
            }
            ("grid_sample", 2) => grid_sample(row)?,
            _ => return Ok(None),
        },
    ))
}

fn per_axis<const N: usize>(given: &[usize], default: [usize; N]) -> [usize; N] {
    from_fn(|i| given.get(i).copied().unwrap_or(default[i]))
}

/// Stride, padding and dilation.
fn steps<const N: usize>(attrs: &Attrs, default_stride: [usize; N]) -> [[usize; N]; 3] {
    [
        per_axis(&attrs.stride, default_stride),
        per_axis(&attrs.padding, [0; N]),
        per_axis(&attrs.dilation, [1; N]),
    ]
}

/// A pool's kernel size, stride, padding and dilation.
fn window<const N: usize>(attrs: &Attrs) -> [[usize; N]; 4] {
    let kernel = per_axis(&attrs.kernel_size, [1; N]);
    let [stride, padding, dilation] = steps(attrs, kernel);
    [kernel, stride, padding, dilation]
}

fn conv_options<const N: usize>(attrs: &Attrs) -> ConvOptions<N> {
    let [stride, before, dilation] = steps(attrs, [1; N]);
    let after = per_axis(&attrs.padding_end, before);
    ConvOptions::new_with_padding(
        stride,
        from_fn(|i| (before[i], after[i])),
        dilation,
        attrs.groups.unwrap_or(1),
    )
}

fn conv_operands(row: &Row) -> Result<(FlexTensor, FlexTensor, Option<FlexTensor>)> {
    Ok((
        row.x.clone(),
        row.alike(1)?.ok_or("the weight is missing")?,
        row.alike(2)?,
    ))
}

fn conv<const N: usize>(row: &Row, op: Conv<ConvOptions<N>>) -> Result<Call> {
    let (options, finish) = (conv_options(&row.attrs), epilogue(row)?);
    Ok(Call::one(conv_operands(row)?, move |(x, weight, bias)| {
        finish(op(x, weight, bias, options.clone()))
    }))
}

fn transpose_options<const N: usize>(attrs: &Attrs) -> ConvTransposeOptions<N> {
    let [stride, padding, dilation] = steps(attrs, [1; N]);
    let extra = per_axis(&attrs.output_padding, [0; N]);
    ConvTransposeOptions::new(stride, padding, extra, dilation, attrs.groups.unwrap_or(1))
}

fn conv_transpose<const N: usize>(row: &Row, op: Conv<ConvTransposeOptions<N>>) -> Result<Call> {
    let options = transpose_options(&row.attrs);
    Ok(Call::one(conv_operands(row)?, move |(x, weight, bias)| {
        op(x, weight, bias, options.clone())
    }))
}

fn conv_backward<const N: usize>(
    row: &Row,
    of_x: Gradient<N>,
    of_weight: Gradient<N>,
    of_bias: BiasGradient,
) -> Result<Call> {
    let options = conv_options(&row.attrs);
    let operands = (row.x.clone(), row.input(1)?, row.input(2)?, row.optional(3));
    Ok(Call::many(operands, move |(grad, x, weight, bias)| {
        [
            Some(of_x(
                x.clone(),
                weight.clone(),
                grad.clone(),
                options.clone(),
            )),
            Some(of_weight(x.clone(), weight, grad.clone(), options.clone())),
            bias.map(|bias| of_bias(x, bias, grad)),
        ]
    }))
}

fn conv_transpose_backward(row: &Row) -> Result<Call> {
    let options = transpose_options(&row.attrs);
    let operands = (row.x.clone(), row.input(1)?, row.input(2)?, row.optional(3));
    Ok(Call::many(operands, move |(grad, x, weight, bias)| {
        let of_x = Flex::conv_transpose2d_x_backward(weight.clone(), grad.clone(), options.clone());
        let of_weight = Flex::conv_transpose2d_weight_backward(
            x.clone(),
            weight,
            grad.clone(),
            options.clone(),
        );
        let of_bias = bias.map(|bias| Flex::conv_transpose2d_bias_backward(x, bias, grad));
        [Some(of_x), Some(of_weight), of_bias]
    }))
}

/// The options of a deformable convolution whose operands start at input `first`.
fn deform_options(row: &Row, first: usize) -> Result<DeformConvOptions<2>> {
    let (x, offset, weight) = (
        row.input(first)?,
        row.input(first + 1)?,
        row.input(first + 2)?,
    );
    let [_, channels, height, width] = shape(&weight).try_into()?;
    let [stride, padding, dilation] = steps(&row.attrs, [1; 2]);
    let (groups, offset_groups) = (
        shape(&x)[1] / channels,
        shape(&offset)[1] / (2 * height * width),
    );
    Ok(DeformConvOptions::new(
        stride,
        padding,
        dilation,
        groups,
        offset_groups,
    ))
}

fn deform_conv_backward(row: &Row) -> Result<Call> {
    let options = deform_options(row, 1)?;
    let required = (row.x.clone(), row.input(1)?, row.input(2)?, row.input(3)?);
    let operands = (required, row.optional(4), row.optional(5));
    Ok(Call::many(
        operands,
        move |((grad, x, offset, weight), mask, bias)| {
            let of =
                Flex::deform_conv2d_backward(x, offset, weight, mask, bias, grad, options.clone());
            [
                Some(of.x_grad),
                Some(of.offset_grad),
                Some(of.weight_grad),
                of.mask_grad,
                of.bias_grad,
            ]
        },
    ))
}

fn deform_conv(row: &Row) -> Result<Call> {
    let options = deform_options(row, 0)?;
    let operands = (
        row.x.clone(),
        row.input(1)?,
        row.input(2)?,
        row.optional(3),
        row.optional(4),
    );
    Ok(Call::one(
        operands,
        move |(x, offset, weight, mask, bias)| {
            Flex::deform_conv2d(x, offset, weight, mask, bias, options.clone())
        },
    ))
}

fn sampling_mode(attrs: &Attrs, default: &str) -> Result<InterpolateMode> {
    Ok(match attrs.mode.as_deref().unwrap_or(default) {
        "nearest" => InterpolateMode::Nearest,
        "nearest-exact" => InterpolateMode::NearestExact,
        "bilinear" => InterpolateMode::Bilinear,
        "bicubic" => InterpolateMode::Bicubic,
        "lanczos3" => InterpolateMode::Lanczos3,
        other => return lacks(format!("no sampling mode {other:?}")),
    })
}

fn resizing(attrs: &Attrs) -> Result<([usize; 2], InterpolateOptions)> {
    if attrs.antialias {
        return lacks("no antialiasing");
    }
    let size = attrs.size[..].try_into()?;
    let options = match sampling_mode(attrs, "nearest")? {
        mode @ (InterpolateMode::Nearest | InterpolateMode::NearestExact) => {
            InterpolateOptions::new(mode)
        }
        mode => InterpolateOptions::new(mode).with_align_corners(attrs.align_corners),
    };
    Ok((size, options))
}

fn grid_sample(row: &Row) -> Result<Call> {
    let attrs = &row.attrs;
    let mode = sampling_mode(attrs, "bilinear")?;
    if !matches!(mode, InterpolateMode::Nearest | InterpolateMode::Bilinear) {
        return lacks("grid_sample is nearest or bilinear");
    }
    let padding_mode = match attrs.padding_mode.as_deref().unwrap_or("zeros") {
        "zeros" => GridSamplePaddingMode::Zeros,
        "border" => GridSamplePaddingMode::Border,
        "reflection" => GridSamplePaddingMode::Reflection,
        other => return lacks(format!("no padding mode {other:?}")),
    };
    let options = GridSampleOptions {
        mode,
        padding_mode,
        align_corners: attrs.align_corners,
    };
    Ok(Call::one(
        (row.x.clone(), row.input(1)?),
        move |(x, grid)| Flex::float_grid_sample_2d(x, grid, options.clone()),
    ))
}
