//! The API dialects, through their public interface.
