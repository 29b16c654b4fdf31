//! Finding a file's bands: the runs of rows in which each column's bytes lie together.

use super::File;
use crate::error::Result;
use crate::io::ReadPolicy;
use crate::layout::LayoutNode;

impl File {
    /// The rows at which bands end, the last being the row count. A scan of whole bands needs one
    /// range of each for each column. Only the cost of a scan depends on them, so a file whose
    /// layout does not show them has one.
    pub fn band_ends(&self) -> &[usize] {
        self.0.band_ends.get_or_init(|| {
            let mut walk = Walk::default();
            if walk.visit(self.layout()).is_err() {
                walk.ends.clear();
            }
            walk.ends.retain(|&end| end > 0 && end < self.layout().rows());
            walk.ends.push(self.layout().rows());
            walk.ends.dedup();
            walk.ends
        })
    }
}

/// Follows the first column. A band ends wherever its next chunk is not next in the file.
#[derive(Default)]
struct Walk {
    row: usize,
    offset: u64,
    ends: Vec<usize>,
}

impl Walk {
    fn visit(&mut self, node: &LayoutNode) -> Result<()> {
        let children = node.children()?;
        let data = match &*node.id()? {
            "vortex.chunked" => {
                return children.iter().try_for_each(|(_, chunk)| self.visit(chunk));
            }
            "vortex.struct" | "vortex.zoned" | "vortex.stats" => children.first(),
            "vortex.dict" => children.last(),
            _ => None,
        };
        if let Some((_, child)) = data {
            return self.visit(child);
        }
        if let Some(bytes) = node.byte_ranges()?.first() {
            if bytes.start.abs_diff(self.offset) > ReadPolicy::REMOTE.cheap_gap {
                self.ends.push(self.row);
            }
            self.offset = bytes.end;
        }
        self.row += node.rows();
        Ok(())
    }
}
