//! Many short pieces of bytes on their way to a backend, in few transfers.

use bytes::Bytes;
use warpfold_core::{Backend, Buffer, Result};

/// Pieces are sent once they come to this, while they are still in cache.
const SENT_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(crate) struct Uploads {
    sent: Vec<Buffer>,
    waiting: Vec<Bytes>,
    waiting_bytes: usize,
}

impl Uploads {
    /// Gives the piece's place among those that [`Self::finish`] returns.
    pub fn add(&mut self, backend: &dyn Backend, piece: Bytes) -> Result<usize> {
        let place = self.sent.len() + self.waiting.len();
        self.waiting_bytes += piece.len();
        self.waiting.push(piece);
        if self.waiting_bytes >= SENT_BYTES {
            self.send(backend)?;
        }
        Ok(place)
    }

    pub fn finish(mut self, backend: &dyn Backend) -> Result<Vec<Buffer>> {
        self.send(backend).map(|()| self.sent)
    }

    fn send(&mut self, backend: &dyn Backend) -> Result<()> {
        let (mut pieces, mut piece) = (self.waiting.iter(), &[][..]);
        let whole =
            backend.upload(std::mem::take(&mut self.waiting_bytes), &mut |_, mut chunk| {
                while !chunk.is_empty() {
                    if piece.is_empty() {
                        piece = pieces.next().expect("the pieces have all the bytes");
                    }
                    let len = piece.len().min(chunk.len());
                    chunk[..len].copy_from_slice(&piece[..len]);
                    (chunk, piece) = (&mut chunk[len..], &piece[len..]);
                }
                Ok(())
            })?;
        let mut start = 0;
        for piece in self.waiting.drain(..) {
            self.sent.push(whole.slice(start, piece.len()));
            start += piece.len();
        }
        Ok(())
    }
}
