//! The middle of a few measurements, and how well they pin it down.

/// 0 for no samples.
pub fn median(samples: impl IntoIterator<Item = f32>) -> f32 {
    let mut sorted = Vec::from_iter(samples);
    sorted.sort_unstable_by(f32::total_cmp);
    match sorted.len() {
        0 => 0.0,
        count => sorted[(count - 1) / 2].midpoint(sorted[count / 2]),
    }
}

/// Half the width of a 95% confidence interval for the mean of `samples`. 0 for fewer than two.
pub fn noise(samples: &[f32]) -> f32 {
    /// Student's t at 97.5%, for two to eight samples.
    const T: [f32; 7] = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36];
    let Some(index) = samples.len().checked_sub(2) else { return 0.0 };
    let count = samples.len() as f32;
    // Past the table, this is within 1% of t.
    let t = T.get(index).copied().unwrap_or(1.96 + 2.7 / (count - 1.0));
    let mean = samples.iter().sum::<f32>() / count;
    let variance = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>() / (count - 1.0);
    t * (variance / count).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_and_intervals_match_the_tables() {
        assert_eq!([median([]), median([9.0, 1.0, 2.0]), median([4.0, 1.0, 2.0, 90.0])], [0.0, 2.0, 3.0]);
        assert_eq!(noise(&[5.0]), 0.0);
        // Samples of 1 and -1 in turn have a standard error of 1 / sqrt(count - 1).
        for (count, t) in [(2, 12.706), (10, 2.262), (30, 2.045)] {
            let samples = Vec::from_iter((0..count).map(|index| [1.0, -1.0][index % 2]));
            let found = noise(&samples) * (count as f32 - 1.0).sqrt();
            assert!((found / t - 1.0).abs() < 0.01, "{found} for {t}");
        }
    }
}
