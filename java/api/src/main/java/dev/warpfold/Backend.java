package dev.warpfold;

/** Where columns live and operations run. */
public enum Backend {
  /** An NVIDIA GPU. */
  GPU,
  /** The host's own cores. */
  CPU
}
