// Everything that the page says, as [English, Chinese].

import { $, $$, setText } from "./dom.js";
import { changed } from "./updates.js";

const WORDS = {
  title: ["Mogao Studio", "莫高画室"],
  language: ["中文", "English"],
  stylize: ["Paint", "绘制"],
  recolor: ["Recolour", "复色"],
  restore: ["Restore", "补全"],
  undo: ["Undo (Ctrl-Z)", "撤销（Ctrl-Z）"],
  redo: ["Redo (Ctrl-Shift-Z)", "重做（Ctrl-Shift-Z）"],
  close: ["Close", "关闭"],
  remove: ["Remove", "移除"],
  cancel: ["Cancel", "取消"],

  welcome: ["Paint a photo as a Dunhuang mural", "把照片画成敦煌壁画"],
  welcomeRecolor: ["Preview the colours of a faded wall", "预览褪色壁画的原有色彩"],
  welcomeRestore: ["Find and fill the losses of a damaged wall", "找出并补全壁画的残缺"],
  dropOrPaste: ["Drop a picture here, or paste one.", "将图片拖到此处，或直接粘贴。"],
  choose: ["Choose a picture", "选择图片"],
  sample: ["Try a sample", "试用示例"],
  private: ["Your pictures stay on this computer, and this browser keeps your work.", "图片只在本机处理，工作进度保存在此浏览器中。"],
  credit: ["Sample photo by danielbuechele (Flickr), CC BY 2.0", "示例照片：danielbuechele（Flickr），CC BY 2.0"],
  forgetLink: ["Clear saved work…", "清除保存的工作…"],
  forgetQuestion: ["Clear all that this browser keeps?", "清除此浏览器保存的全部内容？"],
  forgetDetail: [
    "The studio's copies of your pictures go, with their masks, pins and history. This cannot be undone. Your own files and downloads stay.",
    "画室保存的图片副本及其蒙版、定色点和历史记录都将删除，且无法撤销。你的原文件和已下载的文件不受影响。",
  ],
  forget: ["Clear everything", "全部清除"],

  pictures: ["Open pictures", "已打开的图片"],
  another: ["Open…", "打开…"],
  dropPhoto: ["Open as a new picture", "作为新图片打开"],
  picture: ["The picture", "画面"],
  before: ["Before", "原图"],
  after: ["After", "效果"],
  updating: ["Updating…", "正在更新…"],
  zoomIn: ["Zoom in", "放大"],
  zoomOut: ["Zoom out", "缩小"],
  fit: ["Fit the whole picture", "显示全图"],

  tools: ["Tools", "工具"],
  compare: ["Compare", "对比"],
  compareHint: ["Drag the divider. Scroll to zoom.", "拖动分割线；滚动可缩放。"],
  move: ["Move", "移动"],
  moveHint: ["Scroll to zoom, and drag to move.", "滚动缩放，拖动平移。"],
  loupe: ["Loupe", "放大镜"],
  loupeHint: ["Point to see the download's own pixels.", "移动指针，查看成品的实际像素。"],
  mask: ["Mask", "蒙版"],
  maskHint: ["Drag, or use the arrows and Space.", "拖动涂抹，或用方向键和空格键。"],
  pin: ["Pin", "定色"],
  pinHint: ["Click a colour, then say what it was.", "点选一种颜色，再指定它的原色。"],

  area: ["Where the picture changes", "改变的范围"],
  notHere: ["Not here", "此处不变"],
  notHereHint: ["What you brush over stays as it is.", "涂抹过的地方保持原样。"],
  onlyHere: ["Only here", "只改此处"],
  onlyHereHint: ["Only what you brush over is changed.", "只有涂抹过的地方会改变。"],
  lossesHint: ["What is marked in pink is filled. Correct it here, and see the result with Compare.", "粉色标出的地方将被补全。请在此修正，再用“对比”查看效果。"],
  searching: ["Looking for damage…", "正在查找残损…"],
  ink: ["Brush or eraser", "画笔或橡皮"],
  paint: ["Brush", "画笔"],
  erase: ["Eraser", "橡皮"],
  brushSize: ["Size", "大小"],
  softness: ["Soft edge", "边缘柔化"],
  loadMask: ["Load…", "载入…"],
  saveMask: ["Save", "保存"],
  clear: ["Clear", "清除"],

  style: ["Style", "风格"],
  references: ["References", "参考图"],
  earlier: ["Show earlier ones", "向前查看"],
  more: ["Show more", "查看更多"],
  ownStyle: ["Your own", "自选风格"],
  ownDescription: ["The pigments and the brushwork of your picture or style file", "取自所选图片或风格文件的色彩与笔法"],
  addReference: ["Add a reference", "添加参考图"],
  take: ["Use here", "用于此图"],
  recolorAbout: ["A computed hypothesis, not a restoration. Only colours change: no line moves.", "结果是计算得出的推测，并非修复。只改变色彩，线条不动。"],
  recolorNeeds: ["Add a picture of the pigments as they were, or pin a colour.", "请添加一张保有原色的参考图，或使用“定色”。"],
  restoreAbout: ["The fill is invented, and the file says so. No pixel outside the mask changes.", "补全的部分出于推测，文件中会注明。蒙版之外的像素保持不变。"],
  restoreNeeds: ["Brush over the losses with Mask, or let Mogao find them.", "请用“蒙版”涂出残缺，或开启“自动查找残损”。"],
  now: ["Now", "现色"],
  was: ["Was", "原色"],

  controls: ["Adjust", "调整"],
  reset: ["Reset", "重置"],
  auto: ["Auto", "自动"],
  pickColor: ["Choose a colour", "选择颜色"],
  true: ["On", "开"],
  false: ["Off", "关"],
  surroundings: ["Ground and wall", "底色与壁面"],
  pigments: ["Brush and pigments", "笔触与颜料"],
  record: ["For the record", "记录信息"],
  print: ["Size and print", "尺寸与印刷"],

  // What a control's values are called. `null` is an unset one.
  "wear=null": ["The style's", "随风格"],
  "ground=null": ["None", "无"],
  "ground=auto": ["The style's", "随风格"],
  "ground=color": ["A colour", "自选颜色"],
  "seed=null": ["0", "0"],
  "palette=null": ["Such as 1d1d1b, c0392b, f4ecd8", "例如 1d1d1b, c0392b, f4ecd8"],
  "size=null": ["2048 or 420mm", "如 2048 或 420mm"],
  "paper=null": ["None", "无"],
  "fill=paint": ["Paint", "接笔"],
  "fill=neutral": ["A plain tone", "中性色"],
  "fill=hatch": ["Hatching", "影线"],
  "author=null": ["Your name", "你的姓名"],
  "note=null": ["What this rests on", "推测的依据"],

  download: ["Download", "下载"],
  format: ["Format", "格式"],
  jpg: ["JPEG", "JPEG"],
  png: ["PNG", "PNG"],
  tif: ["TIFF", "TIFF"],
  webp: ["WebP", "WebP"],
  psd: ["PSD (layers)", "PSD（图层）"],
  svg: ["SVG (curves)", "SVG（矢量）"],
  losses: ["Mask", "蒙版"],
  html: ["Report", "报告"],
  cube: ["LUT", "LUT"],
  losesAlpha: ["This format turns transparency white.", "此格式会把透明处变为白色。"],
  losesDepth: ["This format keeps 8 of the 16 bits.", "此格式会把 16 位降为 8 位。"],
  onlyCurves: ["An SVG has flat colours at full strength, and no wear.", "SVG 只含平涂的色块与线条，强度固定为 100%，不含残损。"],
  command: ["As a command", "等效命令"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  saveArchive: ["Save with its files", "连同文件保存"],
  runBeside: ["Run it in the folder that holds these very files, or save it with them.", "请在这些文件所在的文件夹中运行，或连同文件保存。"],
  needsArchive: ["It names a file that was made or renamed here, so save it with its files.", "命令用到了在此生成或改名的文件，请连同文件保存。"],

  offline: [
    "The studio does not answer. Start mogao studio again, and this page will catch up by itself.",
    "画室没有响应。请重新运行 mogao studio，本页会自动恢复。",
  ],
  locked: [
    "This page lacks the studio's secret. Open the whole address that mogao studio printed.",
    "本页没有画室的访问密钥。请打开 mogao studio 显示的完整地址。",
  ],
  notOpened: ["It was not opened, because the studio did not answer. Choose it again.", "画室当时没有响应，文件未能打开。请重新选择它。"],
  notSaved: ["Nothing was saved, because the studio did not answer. Download it again.", "画室当时没有响应，文件未能保存。请重新下载。"],
  notKept: [
    "This browser cannot keep your work, so a reload would lose it. Close some pictures, free some disk space, or leave private browsing.",
    "浏览器无法保存工作进度，刷新后将会丢失。请关闭一些图片、腾出磁盘空间，或退出无痕模式。",
  ],
  tooLarge: ["A file may be at most {limit} MB. Use the command line for this one.", "文件不得超过 {limit} MB。请改用命令行处理它。"],
  unreadable: ["It is a folder, or it cannot be read. Choose a picture's file.", "这是文件夹，或无法读取。请选择图片文件。"],
  noFile: ["That was not a file. Save the picture first, or copy and paste it.", "拖入的不是文件。请先保存图片，或复制后粘贴。"],
  shelfFull: ["It was not added, because the shelf holds {limit}. Remove one, and add it again.", "最多只能添加 {limit} 个，此文件未能添加。请先移除一个再添加。"],
  onShelfAlready: ["It was on the shelf already, and counts once.", "此文件之前已添加，不会重复计入。"],
  oneMask: ["It was not loaded, because a picture has one mask. Load it alone.", "每张图片只有一个蒙版，此文件未载入。请单独载入它。"],
};

// A control's Chinese name and help, in the order of the page, and its English name if that is not its field's.
// A control that is not here comes last, in English.
const CONTROLS = {
  strength: ["强度", "改变的程度：0 即原图。"],
  color: ["设色", "采用多少风格的色彩：0 只取笔法。", "Colour"],
  line: ["线条", "线条的粗细，以风格本身的倍数计：0 即不勾线。"],
  wear: ["残损", "从新绘（0）到残壁。每种风格各有其默认值。"],
  ground: ["底色", "把主体置于单色的底子上。"],
  halo: ["头光", "在每个人的头后加上头光。"],
  seed: ["壁面编号", "画在哪一面墙上：编号不同，裂纹与剥落的位置也不同。", "Wall number"],
  brush: ["笔触", "笔触的大小，以常规大小的倍数计。"],
  hue: ["色相", "采用多少新的色相：0 保持原图的色相。"],
  saturation: ["饱和度", "采用多少新的饱和度：0 保持原图的饱和度。"],
  value: ["明度", "采用多少新的明度：0 保持原图的明度。"],
  palette: ["限定用色", "只用这几种颜色作画。", "Only these inks"],
  size: ["长边尺寸", "成品的长边：像素数，或 420mm、42cm、16in 这样的长度。", "Longer side"],
  paper: ["纸张", "在这种纸张内取最大的尺寸，不作裁切。"],
  dpi: ["分辨率（dpi）", "每英寸的像素数。指定了纸张或长度时，默认为 300。", "Resolution (dpi)"],
  find: ["自动查找残损", "以 Mogao 找到的裂缝、剥落和划痕为起点。", "Find the damage"],
  sensitivity: ["灵敏度", "越高，标出的残损越多。"],
  fill: ["补全方式", "接续原画，或用可与原作区分的中性色、竖向影线。"],
  author: ["作者", "这一推测的作者，写入记录。"],
  note: ["说明", "这一推测的依据，写入记录。"],
};

// The English name, then the Chinese name and description. The English description comes from the server.
const STYLES = {
  line: ["Line", "白描", "只用墨线，不施色彩"],
  "northern-wei": ["Northern Wei", "北魏", "土红为地，轮廓之内晕染浓重，年久变黑"],
  "western-wei": ["Western Wei", "西魏", "白壁之上，红线疾走，青色明丽"],
  sui: ["Sui", "隋", "线条劲健，晕染浅淡，赭红与灰绿相间"],
  tang: ["Tang", "唐", "铁线细劲，淡施红晕，敷以石绿、石青"],
  dunhuang: ["Dunhuang", "敦煌", "浅色粉壁，矿物重彩，细线勾勒"],
  "earth-red": ["Earth red", "土红", "土红为地，配以牙白、石绿与墨黑"],
  "blue-green": ["Blue-green", "青绿", "沙色为地，敷以石青、石绿"],
  oxidized: ["Oxidised", "变色", "铅色变黑，青色渐褪，轮廓粗重，壁面斑驳"],
  murals: ["Brushed", "笔意敦煌", "敦煌的设色，由 StyMam 以轻淡的笔触绘成"],
  vangogh: ["Van Gogh", "梵高", "卷曲的长笔触，铬黄与钴蓝"],
  ukiyoe: ["Ukiyo-e", "浮世绘", "日本木版画：暖色纸上，平涂设色，细线勾勒"],
  cezanne: ["Cézanne", "塞尚", "斜向排线构成块面，赭、绿与蓝灰"],
  monet: ["Monet", "莫奈", "细碎的光色笔触，不勾线，不用黑"],
  gauguin: ["Gauguin", "高更", "深蓝轮廓之内，平涂炽热的色彩"],
};

let chinese = (localStorage.language ?? navigator.language).startsWith("zh");

const readable = (key) => key.replace(/[-_]/g, " ").replace(/^./, (letter) => letter.toUpperCase());

export const isChinese = () => chinese;
export const word = (key, values) => (WORDS[key]?.[+chinese] ?? readable(key)).replace(/{(\w+)}/g, (_, name) => values[name]);
export const styleName = (name) => STYLES[name]?.[+chinese] ?? readable(name);
export const styleDescription = (name, english) => (chinese && STYLES[name]?.[2]) || english;
export const controlName = ({ name, label }) => CONTROLS[name]?.[chinese ? 0 : 2] ?? label;
export const controlHelp = ({ name, help }) => (chinese && CONTROLS[name]?.[1]) || help;
export const choiceName = ({ name }, value) => WORDS[`${name}=${value}`]?.[+chinese] ?? word(String(value ?? "auto"));
export const controlRank = (name) => [...Object.keys(CONTROLS), name].indexOf(name);

export function translate() {
  document.documentElement.lang = chinese ? "zh-Hans" : "en";
  $("#language").lang = chinese ? "en" : "zh-Hans";
  for (const node of $$("[data-word]")) setText(node, word(node.dataset.word));
  for (const node of $$("[data-label]")) {
    node.setAttribute("aria-label", word(node.dataset.label));
    if (node.matches("button")) node.title = word(node.dataset.label);
  }
}

// This works before the server has answered, so that the reason for its silence can be read in either language.
$("#language").onclick = () => {
  chinese = !chinese;
  localStorage.language = chinese ? "zh" : "en";
  translate();
  changed();
};
translate();
