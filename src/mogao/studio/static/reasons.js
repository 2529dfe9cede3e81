// A note as a sentence in the page's language. The server writes one English line. In Chinese, a line that is known
// gets its own reason and next step, and any other gets those of what was being done.

import { isChinese, word } from "./words.js";

const RESAVE = "请用图像软件将它另存为 JPEG、PNG 或 TIFF 后再试。";

// The first pattern that matches wins. $1 and $2 are its groups.
const REASONS = [
  [/no person was found/, "没有找到人物，因此未加底色。请用“蒙版”的“只改此处”涂出主体。"],
  [/no head was found/, "没有找到人的头部，因此未加头光。请换一张面部清晰的照片，或关闭“头光”。"],
  [/^palette should be 2 to (\d+)/, "“限定用色”需要 2 至 $1 种不同的颜色。请填写十六进制色值，例如 1d1d1b, c0392b, f4ecd8。"],
  [/^size should be/, "无法识别这个“长边尺寸”。请填写像素数，或以 mm、cm、m、in 为单位的长度，例如 420mm。"],
  [/^dpi should be/, "“分辨率”超出了范围。请填写 10 至 9600 之间的整数。"],
  [/^seed should be/, "“壁面编号”超出了范围。请填写 0 至 4294967295 之间的整数。"],
  [/photo would show outside the mask/, "SVG 只含矢量图形，无法保留蒙版之外的照片。请清除蒙版，或改选 PSD 或 PNG。"],
  [/PSD holds at most/, "这个尺寸超出了 PSD 的上限。请调小尺寸，或用命令行输出 PSB。"],
  [/cannot hold this result.*ΔE ([\d.]+)/, "LUT 无法完全再现带蒙版的定色（平均相差 ΔE $1）。请只在该蒙版内使用它；如需准确的结果，请下载 TIFF。"],
  [/no damage was found/, "没有找到残损。请调高“灵敏度”，或用画笔涂出残缺。"],
  [/no paint to fill from/, "整幅画面都被标为残缺，没有可供参照的原画。请缩小蒙版，或调低“灵敏度”。"],
  [/alters intact pixels/, "这种格式会使完好的像素略有改变。如需原样保留，请下载 TIFF 或 PNG。"],
  [/^the (?:author|note) has .* limit of ([\d,]+)/, "“作者”或“说明”过长。请缩短到 $1 个字符以内。"],
  [/file is empty/, "文件是空的。请重新复制或导出这个文件。"],
  [/\braw\b/i, "这是相机的 RAW 文件。请先用照片软件将它导出为 TIFF 或 JPEG。"],
  [/several pages|frames/, "文件含有多页或多帧。请把需要的那一页单独存为图片。"],
  [/newer Mogao/, "它来自更新版本的 Mogao。请升级 Mogao 后再试。"],
  [/style file|weights file/, "它既不是图片，也不是完好的 Mogao 风格文件。请改选一张图片，或 mogao learn 生成的风格文件。"],
  [/cut off|damaged/, "文件不完整或已损坏。请重新复制或导出这个文件。"],
  [/is not a .*picture/, "这不是 Mogao 能读取的图片。请改选 JPEG、PNG、TIFF 等图片文件。"],
  [/Maximize Compat/, "这个 Photoshop 文件不含合并后的图像。请勾选“最大兼容”后重新保存。"],
  [/holds (\d+) pictures/, "文件含有 $1 张图片，只读取了主图。如需其他图片，请将它单独导出。"],
  [/samples (are of type|have)|32-bit|colour mode|premultiplied/, "不支持它的位深或色彩模式。请另存为 8 位或 16 位的 RGB 图片。"],
  [/decoder|compress|tiles/, `Mogao 无法解码这种格式或压缩方式。${RESAVE}`],
  [/the output: ([\d,]+ × [\d,]+)/, "成品（$1 像素）超出了画室的上限。请调小尺寸、纸张或分辨率，或改用命令行。"],
  [/([\d,]+ × [\d,]+) pixels is over/, "图片（$1 像素）超出了上限。请先缩小图片，或改用命令行。"],
  [/(\w+) holds at most ([\d,]+) pixels/, "$1 格式每边最多 $2 像素。请改选 PNG 或 TIFF，或调小尺寸。"],
  [/mask of (\d+ × \d+).*picture of (\d+ × \d+)/, "蒙版（$1）与图片（$2）的长宽比不同。请载入比例相同的蒙版。"],
  [/mask is black all over/, "蒙版没有选中任何区域，画面不会改变。请修改或清除蒙版。"],
  [/transparent there/, "该处是透明的，没有颜色可取。请点选图片上可见的部分。"],
  [/transparent/, "整张图片都是透明的。请换一张有内容的图片。"],
  [/pins (#\w+)=\S+ and (#\w+)=\S+ send/, "两个定色点的现色几乎相同（$1 与 $2），原色却不同。请移除其中一个，或把原色改为一致。"],
  [/pins are over the limit of (\d+)/, "定色点最多 $1 个。请移除多余的定色点。"],
  [/pin (#\w+)=(#\w+) finds no paint/, "蒙版内没有与定色 $1 → $2 的现色相近的颜料。请移动定色点，或扩大蒙版。"],
  [/pin (#\w+)=(#\w+) is missed by ΔE (\d+) in the median/, "定色 $1 → $2 未能完全达到（ΔE $3）。请让蒙版更贴合这块颜料。"],
  [/pin (#\w+)=(#\w+) is missed by ΔE (\d+)/, "为使各种颜色仍可区分，定色 $1 → $2 未能完全达到（ΔE $3）。可用蒙版把它限定在局部。"],
  [/only (\d+%) of the change/, "为避免不同颜色混为一色，只完成了 $1 的改变。可减少定色点，或用蒙版分区处理。"],
  [/reference has no colour/, "参考图没有色彩，只采用了它的明暗。如需复色，请换用彩色参考图。"],
  [/nothing to recolour/, "还没有复色的依据。请添加参考图，或使用“定色”。"],
  [/profile does not fit/, "内嵌的色彩配置文件与像素不符，已被忽略。若颜色不对，请带上正确的配置文件重新导出。"],
  [/profile is followed only to about ΔE (\d+)/, "只能近似遵循它的色彩配置文件（ΔE 约 $1）。如需准确的颜色，请转换为 ProPhoto 或 Adobe RGB。"],
  [/No space left|quota/i, "磁盘空间不足。请腾出空间后再试。"],
  [/not enough memory/, "内存不足。请关闭其他程序，或调小尺寸后再试。"],
  [/downloads are under way/, "同时进行的下载太多。请等其中一个完成，或取消它。"],
  [/does not have this download/, "画室重新启动过，这次下载已中断。请再下载一次。"],
  [/does not have this picture/, "画室里已没有这个文件或风格。请重新打开它，或另选一种风格。"],
  [/Mogao failed with/, "Mogao 内部出错。请再试一次；若仍然出错，请查看运行 mogao studio 的终端。"],
];

const BY_ACTION = {
  photo: `无法把它作为图片打开。${RESAVE}`,
  style: "无法把它用作风格。请改选一张 JPEG、PNG 或 TIFF 图片，或 mogao learn 生成的风格文件。",
  reference: `无法把它用作参考图。${RESAVE}`,
  mask: "无法把它用作蒙版。请改选一张与图片比例相同的黑白 PNG 图片。",
  pin: "无法读取该处的颜色。请换个位置再试。",
  preview: "无法按当前的设置生成画面。请撤销上一步，或点“重置”。",
  download: "无法生成要下载的文件。请换一种格式或调小尺寸后再试。",
  warning: "结果可能与预期不同。请仔细检查画面，必要时撤销上一步或换一个文件。",
  other: "页面出了意外的错误。请刷新页面后再试。",
};

function inChinese({ line, name, action, isWarning }) {
  const bare = name ? line.replace(name, "") : line; // A file's name may hold any words.
  for (const [pattern, reason] of REASONS) {
    const found = bare.match(pattern);
    if (found) return { text: reason.replace(/\$(\d)/g, (_, group) => found[group]) };
  }
  return { text: BY_ACTION[isWarning ? "warning" : action] ?? BY_ACTION.other, detail: line };
}

// {text, detail}: `detail` is the English line, where the text only says what kind of thing went wrong.
export function explain(note) {
  const capitalized = (line) => (note.name && line.startsWith(note.name) ? line : line.replace(/^[a-z]/, (letter) => letter.toUpperCase()));
  const { text, detail } = note.word ? { text: word(note.word, note) } : isChinese() ? inChinese(note) : { text: capitalized(note.line) };
  const isNamed = !note.name || (!note.word && !isChinese() && text.includes(note.name));
  return { text: isNamed ? text : `${note.name}${isChinese() ? "：" : ": "}${text}`, detail };
}
