"""FPM, the fine pose parts-based model of Lim, Khosla and Torralba (2014). Equation numbers are that paper's."""
