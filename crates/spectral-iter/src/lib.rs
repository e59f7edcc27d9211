//! Iterative least-squares algorithms on a linear operator, and their check against closed forms.
