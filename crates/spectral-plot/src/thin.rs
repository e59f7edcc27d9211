//! Fewer points that look the same. All positions are in pixels, inside or near the frame.

use std::collections::HashSet;

use crate::canvas::Point;

/// Lines with no more points than this are drawn in full.
const SHORT_LINE: usize = 1000;
const LONGEST_LINE: usize = 4000;
/// A cloud with more points than this is thinned, to about as many.
pub(crate) const LARGEST_CLOUD: usize = 600;

/// The indices of the leftmost, rightmost, highest and lowest points.
fn extremes(points: &[Point]) -> [usize; 4] {
    let mut best = [0; 4];
    for (index, &(x, y)) in points.iter().enumerate() {
        let beyond = [
            x < points[best[0]].0,
            x > points[best[1]].0,
            y < points[best[2]].1,
            y > points[best[3]].1,
        ];
        for side in (0..4).filter(|&side| beyond[side]) {
            best[side] = index;
        }
    }
    best
}

fn pick(points: &[Point], mut indices: Vec<usize>) -> Vec<Point> {
    indices.sort_unstable();
    indices.dedup();
    indices.into_iter().map(|index| points[index]).collect()
}

/// The ends and extremes of a stretch of line, in order.
fn outline(stretch: &[Point]) -> Vec<Point> {
    pick(stretch, [0, stretch.len() - 1].into_iter().chain(extremes(stretch)).collect())
}

/// Reduces each stretch within one column of pixels to its outline, so no spike is lost.
pub(crate) fn line(points: &[Point]) -> Vec<Point> {
    if points.len() <= SHORT_LINE {
        return points.to_vec();
    }
    let kept: Vec<Point> =
        points.chunk_by(|a, b| a.0.floor() == b.0.floor()).flat_map(outline).collect();
    if kept.len() <= LONGEST_LINE {
        return kept;
    }
    // The line doubles back, so columns don't bound it. An outline has up to six points.
    kept.chunks(kept.len().div_ceil(LONGEST_LINE / 6)).flat_map(outline).collect()
}

/// Keeps a sample, which shows where the points are dense; one point in each occupied cell of a
/// grid, so that no lone outlier is lost; and the extremes.
pub(crate) fn cloud(points: &[Point]) -> Vec<Point> {
    if points.len() <= LARGEST_CLOUD {
        return points.to_vec();
    }
    let mut kept: Vec<usize> = (0..points.len()).collect();
    let mut cell = 3.0;
    while kept.len() > LARGEST_CLOUD / 3 {
        let mut seen = HashSet::new();
        kept.retain(|&i| seen.insert(((points[i].0 / cell) as u16, (points[i].1 / cell) as u16)));
        cell *= 1.5;
    }
    // Steps of the golden ratio cover the rows evenly and, unlike a stride, follow no period in them.
    let share = |k: usize| (k as f64 * 0.618_033_988_749_895).fract();
    kept.extend((0..LARGEST_CLOUD - kept.len()).map(|k| (share(k) * points.len() as f64) as usize));
    kept.extend(extremes(points));
    pick(points, kept)
}

#[test]
fn thinning_keeps_a_lone_spike_and_a_lone_outlier() {
    let mut points: Vec<Point> =
        (0..100_000).map(|i| (f64::from(i) / 250.0, f64::from(i) / 250.0)).collect();
    // Far from its neighbours, but not an extreme of the whole.
    points[25_013].1 = 300.0;
    for (kept, most) in [(line(&points), LONGEST_LINE), (cloud(&points), LARGEST_CLOUD + 4)] {
        assert!(kept.len() <= most);
        assert!([0, 25_013, 99_999].iter().all(|&index| kept.contains(&points[index])));
    }
}
