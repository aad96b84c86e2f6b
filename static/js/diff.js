// Reading a change, and commenting on it. See docs/diff.md.

import "./diff/comments.js";
import "./diff/files.js";
import "./diff/keys.js";
import "./diff/loading.js";
import "./diff/toolbar.js";
import "./diff/tree.js";
import "./diff/viewed.js";
