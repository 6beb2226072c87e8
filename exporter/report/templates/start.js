"use strict";
// The page's scripts are joined into one, and this comes first.

const byId = (id) => document.getElementById(id);
document.documentElement.classList.add("scripted");
